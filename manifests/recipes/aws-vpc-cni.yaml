# The Amazon VPC CNI. Its LICENSE file is not claimed, since the reference plugins have one too.
apiVersion: hosthook/v1
name: aws-vpc-cni
generated:
  - path: ${hostCNINetDir}/10-aws.conf*
    plugin: aws-cni
  - path: ${hostCNIBinDir}/aws-cni
  - path: ${hostCNIBinDir}/egress-cni
  - path: ${hostCNIBinDir}/aws-cni-support.sh
  - path: ${hostCNIBinDir}/aws-cni.tmp
  - path: ${hostCNIBinDir}/egress-cni.tmp
  - path: /run/aws-node/ipam.json
sockets:
  - path: /run/aws-node/ipamd.sock
network:
  links:
    - {name: eni%%%%%%%%%%%, type: veth}
    - {name: vlan.eth.#, type: vlan}
  routingRules:
    - {priority: 512, table: 254}
    - {priority: 1024, table: 254, mark: 128}
    - {priority: 1535, table: 254}
    - {priority: 1536}
  chains: [AWS-SNAT-CHAIN-#, AWS-CONNMARK-CHAIN-#, CNI-E4-*, CNI-E6-*]
  firewallRules: [{comment: "AWS, *"}, {comment: "Block Node Local Pod access via IPv#"}]
  nftTables: [aws-cni]
writers:
  daemonSets: [aws-node]
  processes: [aws-k8s-agent]
leaves:
  - The reference plugins that it copied to the bin dir and their LICENSE file stay, since others use them too.
  - The extra network interfaces stay attached to the instance, with their addresses and routing tables.
  - The routing rules at the priorities 1, 10 and 32765 stay until a reboot, and so does the rule of the local table if
    it was moved to the priority 20.
  - The sysctls that it set and the leases in /run/cni/v4pd and /run/cni/v6pd stay until a reboot.
  - Its logs in /var/log/aws-routed-eni stay.
  - The runtime's cached results for its pods stay in /var/lib/cni/results. Nothing uses them once those pods are gone.
needs:
  - port: 50051 # From 1.23 the agent listens only on its socket, so there its process alone shows that it runs.
