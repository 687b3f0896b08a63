apiVersion: v2
name: own
description: A chart whose author uses hosthook's installer
version: 0.2.0
dependencies:
  - name: hosthook
    version: 0.2.0
    repository: file://../../../charts/hosthook
