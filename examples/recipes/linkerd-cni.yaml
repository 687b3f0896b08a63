# What the install script of Linkerd's CNI plugin 1.6 does on a node.
# Settings: INBOUND_PROXY_PORT, OUTBOUND_PROXY_PORT, PROXY_UID, PROXY_GID, IPTABLES_MODE, USE_WAIT_FLAG, IPV6,
# LOG_LEVEL and PLUGIN_DIR.
apiVersion: hosthook/v1
name: linkerd-cni
files:
  - path: ${hostCNIBinDir}/linkerd-cni
    from: ${env.PLUGIN_DIR:-/opt/cni/bin}/linkerd-cni
  - path: ${hostCNINetDir}/ZZZ-linkerd-cni-kubeconfig
    kubeconfig: true
chainInto: all
chain:
  - type: linkerd-cni
    name: linkerd-cni
    log_level: ${env.LOG_LEVEL:-info}
    kubernetes:
      kubeconfig: ${hostCNINetDir}/ZZZ-linkerd-cni-kubeconfig
    linkerd:
      incoming-proxy-port: ${int:env.INBOUND_PROXY_PORT:-4143}
      outgoing-proxy-port: ${int:env.OUTBOUND_PROXY_PORT:-4140}
      proxy-uid: ${int:env.PROXY_UID:-2102}
      proxy-gid: ${int:env.PROXY_GID:-2102}
      # The proxy's own control and admin ports. The plugin reads these as strings.
      inbound-ports-to-ignore: ["4190", "4191"]
      ports-to-redirect: []
      iptables-mode: ${env.IPTABLES_MODE:-legacy}
      ipv6: ${bool:env.IPV6:-false}
      use-wait-flag: ${bool:env.USE_WAIT_FLAG:-false}
      simulate: false
