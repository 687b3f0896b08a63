apiVersion: v2
name: hosthook-janitor
description: Cleans each node that an add-on's DaemonSet leaves, however it leaves
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.29.0-0"
annotations:
  artifacthub.io/license: Apache-2.0
