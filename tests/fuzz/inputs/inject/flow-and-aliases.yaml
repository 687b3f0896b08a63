kind: List
x: &v [{name: net-dir, hostPath: {path: /etc/cni/net.d}}]
items:
- {kind: DaemonSet, metadata: {name: a, namespace: b}, spec: {template: {spec: {<<: {volumes: *v}, initContainers: }}}}
