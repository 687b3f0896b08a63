{{- /* Helm would otherwise succeed, and the janitor's pod never start. */}}
{{- $level := lookup "v1" "Namespace" "" .Release.Namespace | dig "metadata" "labels" "pod-security.kubernetes.io/enforce" "privileged" }}
{{- if ne $level "privileged" }}
{{- fail (printf "hosthook-janitor: the namespace %s enforces the Pod Security level %s, which rejects pods with host paths. Run: kubectl label namespace %s pod-security.kubernetes.io/enforce=privileged --overwrite" .Release.Namespace $level .Release.Namespace) }}
{{- end }}
{{- $name := include "janitor.name" . }}
{{- /* A tag such as 20240101 is a float to Helm, which only JSON writes without an exponent. */}}
{{- $image := print .Values.image.repository ":" (.Values.image.tag | default .Chart.AppVersion | toJson | replace "\"" "") }}
{{- $flags := dict
  "--namespace" .Release.Namespace
  "--owner" $name
  "--products" (join "," .Values.products)
  "--image" $image
  "--pull-policy" .Values.image.pullPolicy
  "--selinux-type" .Values.seLinuxType
  "--priority-class" .Values.priorityClassName
}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ toJson $name }}
  namespace: {{ toJson .Release.Namespace }}
  labels: {{- include "janitor.labels" . | nindent 4 }}
spec:
  replicas: 1
  selector:
    matchLabels: {{- include "janitor.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "janitor.labels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ toJson $name }}
      hostNetwork: true # The add-on that has left may have taken the pod network with it.
      dnsPolicy: Default
      enableServiceLinks: false
      terminationGracePeriodSeconds: 15
      priorityClassName: {{ toJson .Values.priorityClassName }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ merge (dict "kubernetes.io/os" "linux") .Values.nodeSelector | toJson }}
      tolerations:
        {{- range list "not-ready" "network-unavailable" }}
        - {key: node.kubernetes.io/{{ . }}, operator: Exists}
        {{- end }}
        - {key: node-role.kubernetes.io/control-plane, operator: Exists}
        - {key: CriticalAddonsOnly, operator: Exists}
        {{- range .Values.tolerations }}
        - {{ toJson . }}
        {{- end }}
      containers:
        - name: janitor
          image: {{ toJson $image }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/hosthook]
          args:
            - cluster
            - watch
            {{- range $flag, $value := $flags }}
            {{- if $value }}
            - {{ include "janitor.argument" (list $flag $value) }}
            {{- end }}
            {{- end }}
            {{- range .Values.imagePullSecrets }}
            - {{ include "janitor.argument" (list "--pull-secret" .name) }}
            {{- end }}
            {{- if .Values.removeNetwork }}
            - --remove-network
            {{- end }}
          securityContext:
            runAsUser: 65534
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          resources: {{ toJson .Values.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
