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
writers:
  daemonSets: [aws-node]
  processes: [aws-k8s-agent]
