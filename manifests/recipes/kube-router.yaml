# kube-router. It calls only reference plugins, so its config is known by its bridge.
apiVersion: hosthook/v1
name: kube-router
generated:
  - path: ${hostCNINetDir}/10-kuberouter.conf*
    field: {bridge: kube-bridge}
  - path: ${hostCNINetDir}/.tmp-kuberouter-cfg
writers:
  daemonSets: [kube-router]
  processes: [kube-router]
