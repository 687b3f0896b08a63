# What Cilium's init containers and its agent's config writer do on a node, when it is chained to nothing.
# Settings: CILIUM_DEBUG, CNI_LOG_FILE, PLUGIN_DIR and LOOPBACK_DIR.
apiVersion: hosthook/v1
name: cilium
files:
  - path: ${hostCNIBinDir}/cilium-cni
    from: ${env.PLUGIN_DIR:-/opt/cni/bin}/cilium-cni
  - path: ${hostCNIBinDir}/loopback
    from: ${env.LOOPBACK_DIR:-/cni}/loopback
    ifAbsent: true

  # The node becomes Ready with this config, so it waits until the agent can serve pods.
  - path: ${hostCNINetDir}/05-cilium.conflist
    when: {socket: /run/cilium/cilium.sock}
    mode: "0600"
    content: |
      {
        "cniVersion": "0.3.1",
        "name": "cilium",
        "plugins": [
          {
            "type": "cilium-cni",
            "log-file": "${env.CNI_LOG_FILE:-/var/run/cilium/cilium-cni.log}",
            "enable-debug": ${bool:env.CILIUM_DEBUG:-false}
          }
        ]
      }

  # systemd applies this file at boot and to each new link. `sysctls` below covers the time until then.
  - path: /etc/sysctl.d/99-zzz-override_cilium.conf
    optional: true
    content: |
      net.ipv4.conf.all.rp_filter = 0
      -net.ipv4.conf.cilium_*.rp_filter = 0
      -net.ipv4.conf.lxc*.rp_filter = 0
sysctls:
  net.ipv4.conf.all.rp_filter: "0"
