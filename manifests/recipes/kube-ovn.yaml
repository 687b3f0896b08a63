# Kube-OVN.
apiVersion: hosthook/v1
name: kube-ovn
generated:
  - path: ${hostCNINetDir}/*-kube-ovn.conf*
    plugin: kube-ovn
  - path: ${hostCNIBinDir}/kube-ovn
  - path: ${hostCNIBinDir}/kube-ovn.tmp.*
writers:
  daemonSets: [kube-ovn-cni]
  processes: [kube-ovn-daemon]
needs:
  - socket: /run/openvswitch/kube-ovn-daemon.sock
