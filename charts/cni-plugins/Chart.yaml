apiVersion: v2
name: cni-plugins
description: The CNI reference plugins on every node, and off them again on helm uninstall
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.29.0-0"
dependencies:
  - name: hosthook
    version: 0.2.0
    repository: file://../hosthook
