# Flannel. The flannel binary is not claimed, since Calico ships it too.
# Nor is cni0, which anyone may use. It goes with the config, as do the leases and /var/lib/cni/flannel.
apiVersion: hosthook/v1
name: flannel
generated:
  - path: ${hostCNINetDir}/10-flannel.conf*
    plugin: flannel
  - path: ${hostCNINetDir}/.10-flannel.conflist.tmp*
  - path: /run/flannel
  - path: /run/flannel/subnet.env
  - path: /run/flannel/.subnet.env
  - path: /run/flannel/wgkey
network:
  links: [flannel.#, flannel-v6.#, flannel-wg, flannel-wg-v6, flannel.ipip, flannel0]
  chains: [FLANNEL-FWD, FLANNEL-POSTRTG]
  nftTables: [flannel-ipv4, flannel-ipv6]
  # Not those that end in "-overwrite", which are the administrator's.
  annotations:
    - flannel.alpha.coreos.com/backend-*
    - flannel.alpha.coreos.com/kube-subnet-manager
    - flannel.alpha.coreos.com/public-ip
    - flannel.alpha.coreos.com/public-ipv6
writers:
  daemonSets: [kube-flannel-ds, kube-flannel]
  processes: [flanneld]
leaves:
  - The plugin flannel stays in the bin dir, since Calico ships it too.
  - The routes of the back end host-gw stay until a reboot, and so do the sysctls that it set.
  - Older releases, such as 0.15, add rules for the pod subnet to FORWARD and POSTROUTING with nothing to tell them by. Those stay until a reboot.
  - The condition NetworkUnavailable stays on each Node. It is False, so it keeps no pod away.
needs:
  - file: /run/flannel/subnet.env
