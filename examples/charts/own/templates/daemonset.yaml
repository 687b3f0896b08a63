apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 100%}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      hostNetwork: true
      tolerations: [{operator: Exists}]
      nodeSelector: {{ toJson .Values.nodeSelector }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      terminationGracePeriodSeconds: {{ .Values.terminationGracePeriodSeconds }}
      initContainers:
        {{- include "hosthook.initContainers" . | nindent 8 }}
      containers:
        - name: agent
          image: {{ .Values.image }}
          command: [sleep, inf]
      volumes:
        {{- include "hosthook.volumes" . | nindent 8 }}
