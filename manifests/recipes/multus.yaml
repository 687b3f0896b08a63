# Multus, thin and thick.
apiVersion: hosthook/v1
name: multus
generated:
  - path: ${hostCNINetDir}/*multus*.conf*
    plugin: [multus, multus-shim]
  # A config that it was still writing, and that may be empty.
  - path: ${hostCNINetDir}/00-multus.conf*.new
  - path: ${hostCNINetDir}/multus.d/multus.kubeconfig*
  - path: ${hostCNIBinDir}/multus
  - path: ${hostCNIBinDir}/multus-shim
  - path: ${hostCNIBinDir}/passthru
  - path: ${hostCNIBinDir}/_multus*
  - path: ${hostCNIBinDir}/multus*.temp*
  - path: ${hostCNIBinDir}/passthru.temp*
  # What it remembers of each pod.
  - path: /var/lib/cni/multus
  - path: /var/lib/cni/multus/*
  - path: /var/lib/cni/multus/results/*
renames:
  # With --rename-conf-file. People name their own backups so too, hence the condition.
  - suffix: .old
    onlyIfNoConfig: true
sockets:
  - path: /run/multus/multus.sock
writers:
  daemonSets: [kube-multus-ds, kube-multus-ds-amd64, multus, rke2-multus, multus-cni]
  processes: [thin_entrypoint, multus-daemon]
leaves:
  - The NetworkAttachmentDefinitions and the files in /etc/cni/multus/net.d stay, since they are yours.
  - Running pods keep their extra interfaces. When those pods stop, nothing releases the extra addresses.
  - The directories that thick Multus mounts stay. They are /etc/cni/multus, /run/multus and /run/k8s.cni.cncf.io.
  - The runtime's cached results for its pods stay in /var/lib/cni/results. Nothing uses them once those pods are gone.
needs:
  - socket: /run/multus/multus.sock
    plugin: multus-shim
