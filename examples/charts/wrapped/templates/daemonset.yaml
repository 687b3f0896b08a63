# It knows nothing of hosthook, keeps rewriting its files, and never cleans up.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      hostNetwork: true
      terminationGracePeriodSeconds: 1
      containers:
        - name: installer
          image: {{ .Values.image }}
          command: [sh, -c]
          args:
            - |
              while :; do
                mkdir -p /net/wrapped.d && date >/net/wrapped.d/token
                echo binary >/plugins/wrapped
                echo '{"name": "wrapped", "type": "wrapped"}' >/net/wrapped.d/new
                mv /net/wrapped.d/new /net/99-wrapped.conf
                sleep 1
              done
          volumeMounts:
            - {name: cni-bin, mountPath: /plugins}
            - {name: cni-net, mountPath: /net}
      volumes:
        - {name: cni-bin, hostPath: {path: {{ .Values.hostCNIBinDir }}, type: DirectoryOrCreate}}
        - {name: cni-net, hostPath: {path: /etc/cni/net.d}}
