apiVersion: v2
name: multus-cni
description: Stands in for a Multus chart on the lab. It writes the same files, and leaves them behind
version: 0.1.0
