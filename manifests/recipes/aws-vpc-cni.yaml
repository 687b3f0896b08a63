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
needs:
  - port: 50051
