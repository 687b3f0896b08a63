name: example-cni
version: "@VERSION@"
summary: An example of hosthook in a snap's hooks
description: Puts a CNI plugin on the node. Its removal takes that back, with any dead kubelet plugin sockets.
confinement: classic
grade: stable
