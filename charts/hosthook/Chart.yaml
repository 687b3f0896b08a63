apiVersion: v2
name: hosthook
description: Places a chart's files on every node, and takes back exactly those on helm uninstall
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.29.0-0"
annotations:
  artifacthub.io/license: Apache-2.0
