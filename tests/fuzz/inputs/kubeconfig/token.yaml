current-context: c
contexts: [{name: c, context: {cluster: k, user: u, namespace: n}}]
clusters:
  - {name: k, cluster: {server: "https://[192.0.2.1]:443/", certificate-authority-data: YQ==, tls-server-name: s}}
users:
  - name: u
    user:
      tokenFile: ../t
      client-key: k
      as: a
      as-groups: [g]
      exec: {command: ./c, args: [a], env: [{name: N, value: v}], provideClusterInfo: true}
