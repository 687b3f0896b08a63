{{- $name := print .Release.Name "-multus-cni" }}
{{- $metadata := dict "name" $name }}
{{- with .Values.namespaceOverride }}
{{- $_ := set $metadata "namespace" . }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata: {{ toJson $metadata }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{ toJson $metadata }}
data: {{- (.Files.Glob "files/*").AsConfig | nindent 2 }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {{ toJson $metadata }}
spec:
  selector:
    matchLabels: {app: {{ $name }}}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 100%}
  template:
    metadata:
      labels: {app: {{ $name }}}
    spec:
      hostNetwork: true
      serviceAccountName: {{ $name }}
      terminationGracePeriodSeconds: 1
      initContainers:
        - name: install-multus-binary
          image: {{ .Values.image }}
          command: [cp, /programs/multus, /host/opt/cni/bin/]
          volumeMounts:
            - {name: programs, mountPath: /programs}
            - {name: cni-bin-dir, mountPath: /host/opt/cni/bin}
      containers:
        - name: multus-cni
          image: {{ .Values.image }}
          command: [/programs/thin_entrypoint]
          env:
            - {name: HOST_NET_DIR, value: {{ toJson .Values.hostCNINetDir }}}
          volumeMounts:
            - {name: programs, mountPath: /programs}
            - {name: cni-net-dir, mountPath: /host/etc/cni/net.d}
      volumes:
        - {name: programs, configMap: {name: {{ $name }}, defaultMode: 0755}}
        - {name: cni-bin-dir, hostPath: {path: {{ toJson .Values.hostCNIBinDir }}}}
        - {name: cni-net-dir, hostPath: {path: {{ toJson .Values.hostCNINetDir }}}}
