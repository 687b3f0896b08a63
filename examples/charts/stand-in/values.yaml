image: lab.local/busybox:1
hostCNIBinDir: /opt/cni/bin
hostCNINetDir: /etc/cni/net.d
# Default: none is named, so the objects go to the release's.
namespaceOverride: ""
