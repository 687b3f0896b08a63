apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ toJson .Release.Name }}
  namespace: {{ toJson .Release.Namespace }}
  labels: &labels
    app.kubernetes.io/name: cni-plugins
    app.kubernetes.io/instance: {{ toJson .Release.Name }}
spec:
  selector:
    matchLabels: *labels
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: *labels
    spec:
      hostNetwork: true # It has to start on a node whose CNI needs these very plugins.
      automountServiceAccountToken: false
      priorityClassName: {{ toJson .Values.priorityClassName }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      imagePullSecrets: {{ toJson .Values.hosthook.imagePullSecrets }}
      initContainers:
        {{- include "hosthook.initContainers" . | nindent 8 }}
      containers:
        - name: idle
          image: {{ include "hosthook.image" .Subcharts.hosthook }}
          imagePullPolicy: {{ .Values.hosthook.image.pullPolicy }}
          command: [/hosthook, idle]
          securityContext:
            runAsUser: 65534
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 1m, memory: 4Mi}
      volumes:
        {{- include "hosthook.volumes" . | nindent 8 }}
