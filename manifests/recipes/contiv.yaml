# Contiv.
apiVersion: hosthook/v1
name: contiv
generated:
  - path: ${hostCNINetDir}/1-contiv.conf*
    plugin: contivk8s
  - path: ${hostCNIBinDir}/contivk8s
  - path: /var/contiv
  - path: /var/contiv/*
  - path: /var/contiv/*/*
  - path: /var/log/contivk8s.log
sockets:
  - path: /run/contiv/contiv-cni.sock
network:
  ovsBridges: [contivVlanBridge, contivVxlanBridge]
  links:
    - contivh0
    - {name: vport#, type: veth}
    - {name: vvport#, type: veth}
  chains: [CONTIV-NODEPORT]
writers:
  daemonSets: [contiv-netplugin, contiv-netmaster]
  processes: [netplugin]
leaves:
  - Open vSwitch and its link vxlan_sys_4789 stay, since others may use them too.
  - The runtime's cached results for its pods stay in /var/lib/cni/results. Nothing uses them once those pods are gone.
needs:
  - socket: /run/contiv/contiv-cni.sock
