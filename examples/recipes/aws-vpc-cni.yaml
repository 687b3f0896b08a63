# What the init container and the entry point of the Amazon VPC CNI 1.23 do on a node of an IPv4 cluster.
# Settings: PRIMARY_INTERFACE (required), POD_MTU, AWS_VPC_K8S_CNI_VETHPREFIX, POD_SECURITY_GROUP_ENFORCING_MODE,
# AWS_VPC_K8S_PLUGIN_LOG_LEVEL, TCP_EARLY_DEMUX, PLUGIN_DIR and REFERENCE_PLUGIN_DIR.
apiVersion: hosthook/v1
name: aws-vpc-cni
files:
  # All that is in this directory replaces the node's own copies, and an uninstall gives them back.
  - path: ${hostCNIBinDir}
    from: ${env.REFERENCE_PLUGIN_DIR:-/init}
  - path: ${hostCNIBinDir}/aws-cni
    from: ${env.PLUGIN_DIR:-/app}/aws-cni
  - path: ${hostCNIBinDir}/egress-cni
    from: ${env.PLUGIN_DIR:-/app}/egress-cni

  # The plugin gets its addresses from ipamd. Before 1.23, wait for {port: 50051} instead.
  # These plugins read the MTU and "enabled" as strings.
  - path: ${hostCNINetDir}/10-aws.conflist
    when: {socket: /run/aws-node/ipamd.sock}
    content: |
      {
        "cniVersion": "0.4.0",
        "name": "aws-cni",
        "disableCheck": true,
        "plugins": [
          {
            "type": "aws-cni",
            "name": "aws-cni",
            "capabilities": {"io.kubernetes.cri.pod-annotations": true},
            "mtu": "${env.POD_MTU:-9001}",
            "vethPrefix": "${env.AWS_VPC_K8S_CNI_VETHPREFIX:-eni}",
            "podSGEnforcingMode": "${env.POD_SECURITY_GROUP_ENFORCING_MODE:-strict}",
            "pluginLogLevel": "${env.AWS_VPC_K8S_PLUGIN_LOG_LEVEL:-Debug}",
            "pluginLogFile": "/var/log/aws-routed-eni/plugin.log"
          },
          {
            "type": "egress-cni",
            "name": "egress-cni",
            "enabled": "false",
            "nodeIP": "",
            "mtu": "${env.POD_MTU:-9001}",
            "randomizeSNAT": "prng",
            "ipam": {
              "type": "host-local",
              "dataDir": "/run/cni/v4pd/egress-v6-ipam",
              "ranges": [[{"subnet": "fd00::ac:00/118"}]],
              "routes": [{"dst": "::/0"}]
            },
            "pluginLogLevel": "${env.AWS_VPC_K8S_PLUGIN_LOG_LEVEL:-Debug}",
            "pluginLogFile": "/var/log/aws-routed-eni/egress-v6-plugin.log"
          },
          {"type": "portmap", "capabilities": {"portMappings": true}, "snat": true}
        ]
      }
sysctls:
  net.ipv4.conf.${env.PRIMARY_INTERFACE}.rp_filter: "2"
  net.ipv4.tcp_early_demux: "${env.TCP_EARLY_DEMUX:-1}"
