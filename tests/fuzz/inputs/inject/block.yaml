# A remark
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: net
spec:
  template:
    spec:
      initContainers:
      - name: copy
        args: ['1', "a: b"]
      volumes:
        - name: cni-bin
          hostPath: {path: /opt/cni/bin}
---
kind: ConfigMap
data:
  text: |
    one
