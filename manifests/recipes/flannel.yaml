# Flannel. The flannel binary is not claimed, since Calico ships it too.
apiVersion: hosthook/v1
name: flannel
generated:
  - path: ${hostCNINetDir}/10-flannel.conf*
    plugin: flannel
  - path: ${hostCNINetDir}/.10-flannel.conflist.tmp*
network:
  links: [flannel.#, flannel-v6.#, flannel-wg, flannel-wg-v6, flannel.ipip, flannel0]
  chains: [FLANNEL-FWD, FLANNEL-POSTRTG]
  nftTables: [flannel-ipv4, flannel-ipv6]
writers:
  daemonSets: [kube-flannel-ds, kube-flannel]
  processes: [flanneld]
needs:
  - file: /run/flannel/subnet.env
