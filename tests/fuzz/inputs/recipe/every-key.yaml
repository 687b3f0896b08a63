apiVersion: hosthook/v1
name: demo
files:
  - &a {path: "${hostCNIBinDir}/a", from: bin/a, mode: 0o755, optional: true}
  - {<<: *a, path: "/${env.DIR}/b"}
  - {path: /c, symlink: ../a}
  - {path: /k, kubeconfig: true}
  - path: ${hostCNINetDir}/a.conf
    content: |
      {"type": "${env.QUOTE}", "x": "$${y}"}
chain:
  - {type: b, n: [1, -2.5e3, 0x1f, "7", null, {t: true}], e: "${env.QUOTE}"}
  - {type: c, mtu: "${int:env.UNSET:-1500}", on: "${bool:env.true_}", level: "${env.UNSET:-info}"}
chainInto: all
generated:
  - {path: /g/*, plugin: [a, b], field: {k: "\u00e9"}}
sockets:
  - path: ${kubeletDir}/*.sock
renames:
  - {suffix: .bak, onlyIfNoConfig: true}
writers: {daemonSets: d, processes: [p]}
