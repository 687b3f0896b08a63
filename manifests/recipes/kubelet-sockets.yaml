# The sockets of CSI, DRA and device plugins that are gone. Only dead ones are removed.
apiVersion: hosthook/v1
name: kubelet-sockets
sockets:
  - path: ${kubeletDir}/plugins_registry/*
  - path: ${kubeletDir}/plugins_registry/*/*
  - path: ${kubeletDir}/plugins_registry/*/*/*
  - path: ${kubeletDir}/plugins/*
  - path: ${kubeletDir}/plugins/*/*
  - path: ${kubeletDir}/plugins/*/*/*
