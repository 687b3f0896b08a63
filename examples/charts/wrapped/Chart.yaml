apiVersion: v2
name: wrapped
description: A chart with an installer of its own, whose files hosthook adopts
version: 0.2.0
dependencies:
  - name: hosthook
    version: 0.2.0
    repository: file://../../../charts/hosthook
