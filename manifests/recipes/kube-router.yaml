# kube-router. It calls only reference plugins, so its config is known by its bridge.
apiVersion: hosthook/v1
name: kube-router
generated:
  - path: ${hostCNINetDir}/10-kuberouter.conf*
    field: {bridge: kube-bridge}
  - path: ${hostCNINetDir}/.tmp-kuberouter-cfg
  - path: /var/lib/kube-router
  - path: /var/lib/kube-router/.tmp-kubeconfig
network:
  # The routes in its tables 77 and 79 go with these links.
  links:
    - {name: kube-bridge, type: bridge}
    - kube-dummy-if
    - kube-tunnel-if
    - kube-tunnel-v6
    - tun-%%%%%%%%%%%
    - {name: tun-#, type: ipip}
    - {name: tun%%%%%%%%%%%%, type: ipip}
  routes: [{table: 254, protocol: 17}, {table: 78, protocol: 3}]
  routingRules: [{table: 77}, {table: 78, priority: 32764}, {table: 79, priority: 32765}]
  chains: [KUBE-ROUTER-*, KUBE-POD-FW-*, KUBE-NWPLCY-*]
  firewallRules:
    - comment: allow outbound node port traffic on node interface with which node ip is associated
    - comment: rule to explicitly ACCEPT traffic that compl*
  nftTables: [kube-router-filter-ipv4, kube-router-filter-ipv6]
  ipsets: [kube-router-*, KUBE-SRC-*, KUBE-DST-*, "inet6:kube-router-*", "inet6:KUBE-SRC-*", "inet6:KUBE-DST-*"]
writers:
  daemonSets: [kube-router]
  processes: [kube-router]
leaves:
  - The file /var/lib/kube-router/kubeconfig and the annotations that begin with kube-router.io stay, since they are your settings.
  - Its service proxy's IPVS services, and that proxy's rules in the nat and mangle tables, stay until a reboot.
  - The names of its routing tables stay in /etc/iproute2/rt_tables.
  - The reference plugins that it copied stay, and the sysctls that it set stay until a reboot.
