# Istio's CNI plugin, chained or with a config of its own.
apiVersion: hosthook/v1
name: istio-cni
generated:
  - path: ${hostCNINetDir}/*-istio-cni.conf*
    plugin: istio-cni
  - path: ${hostCNINetDir}/ZZZ-istio-cni-kubeconfig
  - path: ${hostCNIBinDir}/istio-cni
  - path: ${hostCNIBinDir}/istio-cni.tmp.*
  - path: /run/istio-cni/istio-cni-kubeconfig
chain:
  - type: istio-cni
sockets:
  - path: /run/istio-cni/*.sock
writers:
  daemonSets: [istio-cni-node]
  processes: [install-cni]
leaves:
  - A config that Istio turned from a .conf file into a .conflist file stays a list, and works as before.
  - Running pods keep Istio's rules in their own network namespaces until they are restarted.
  - In ambient mode, the chain ISTIO_POSTRT, the sets istio-inpod-probes-v4 and istio-inpod-probes-v6 and the nft table
    istio-ambient-nat stay until a reboot, unless Istio's agent removed them as it stopped.
  - Its log in /run/istio-cni and what is in /run/ztunnel stay until a reboot.
needs:
  - file: /run/istio-cni/istio-cni-kubeconfig
