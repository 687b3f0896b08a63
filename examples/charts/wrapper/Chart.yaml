apiVersion: v2
name: wrapper
description: Someone else's chart, unchanged, with a hook that cleans up after it
version: 0.2.0
dependencies:
  # Put the real chart's version and repository here.
  - name: multus-cni
    version: 0.1.0
    repository: file://../stand-in
  - name: hosthook
    version: 0.2.0
    repository: file://../../../charts/hosthook
