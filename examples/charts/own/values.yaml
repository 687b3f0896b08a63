image: lab.local/busybox:1
terminationGracePeriodSeconds: 1
nodeSelector: {}
imagePullSecrets: []

hosthook:
  image:
    repository: localhost/cni-plugins
  recipe:
    files:
      - path: ${hostCNIBinDir}/ptp
        from: /plugins/ptp
      - path: ${hostCNIBinDir}/tuning
        from: /plugins/tuning
      - path: ${hostCNINetDir}/own.d/kubeconfig
        kubeconfig: true
      - path: ${hostCNINetDir}/05-own.conflist
        content: |
          {
            "cniVersion": "1.0.0",
            "name": "own",
            "plugins": [{"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.88.0.0/24"}}]
          }
    chain:
      - {type: tuning, mtu: 1400}
