{{- $cleanup := .Values.cleanup }}
{{- if $cleanup.enabled }}
{{- $name := include "hosthook.fullname" . }}
{{- /* The coordinator gives up first, so that it has time to defer what is left and to report. */}}
{{- $flags := dict
  "release" .Release.Name
  "owner" $name
  "namespace" .Release.Namespace
  "deferred-namespace" $cleanup.deferredNamespace
  "helm-record-namespace" $cleanup.helmRecordNamespace
  "timeout" (div (mul $cleanup.timeoutSeconds 9) 10)
  "node-timeout" (int $cleanup.nodeTimeoutSeconds)
  "parallel" (int $cleanup.parallel)
  "max-failures" (int $cleanup.maxFailures)
  "selector" $cleanup.nodeSelector
  "image" (include "hosthook.imageName" .)
  "pull-policy" .Values.image.pullPolicy
  "cni-bin-dir" .Values.hostCNIBinDir
  "cni-net-dir" .Values.hostCNINetDir
  "kubelet-dir" .Values.kubeletDir
  "state-dir" .Values.stateDir
  "selinux-type" .Values.seLinuxType
  "priority-class" $cleanup.priorityClassName
  "resources" (toJson $cleanup.resources)
}}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  namespace: {{ toJson .Release.Namespace }}
  labels: {{- include "hosthook.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-succeeded,hook-failed
spec:
  backoffLimit: 0
  activeDeadlineSeconds: {{ int $cleanup.timeoutSeconds }}
  ttlSecondsAfterFinished: 86400 # A failed one stays for inspection.
  template:
    metadata:
      labels: {{- include "hosthook.labels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      restartPolicy: Never
      hostNetwork: true # The CNI may be what is broken.
      dnsPolicy: Default
      enableServiceLinks: false
      terminationGracePeriodSeconds: 15
      priorityClassName: {{ toJson $cleanup.priorityClassName }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
        {{- range list "not-ready" "network-unavailable" "unschedulable" "memory-pressure" }}
        - {key: node.kubernetes.io/{{ . }}, operator: Exists}
        {{- end }}
        {{- /* Under these two, a kubelet admits only critical pods. */}}
        {{- if hasPrefix "system-" ($cleanup.priorityClassName | default "") }}
        - {key: node.kubernetes.io/disk-pressure, operator: Exists}
        - {key: node.kubernetes.io/pid-pressure, operator: Exists}
        {{- end }}
        - {key: node-role.kubernetes.io/control-plane, operator: Exists}
        - {key: CriticalAddonsOnly, operator: Exists}
        {{- range $cleanup.tolerations }}
        - {{ toJson . }}
        {{- end }}
      containers:
        - name: coordinator
          image: {{ include "hosthook.image" . }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/hosthook]
          args:
            - cluster
            - uninstall
            - {{ include "hosthook.name" . | toJson }}
            - --hook
            {{- range $flag, $value := $flags }}
            {{- if $value }}
            - {{ print "--" $flag "=" $value | include "hosthook.literal" }}
            {{- end }}
            {{- end }}
            {{- range (include "hosthook.hostPaths" .Values | fromJson).writable }}
            - {{ print "--host-path=" . | include "hosthook.literal" }}
            {{- end }}
            {{- range .Values.imagePullSecrets }}
            - {{ print "--pull-secret=" .name | include "hosthook.literal" }}
            {{- end }}
            {{- if $cleanup.requireHelmRecord }}
            - --require-helm-record
            {{- end }}
            {{- if $cleanup.skipProbe }}
            - --no-probe
            {{- end }}
            {{- if .Values.strict }}
            - --strict
            {{- end }}
            {{- if .Values.adopt }}
            - --adopt
            - --recipe=env:HOSTHOOK_RECIPE
          env:
            - name: HOSTHOOK_RECIPE
              value: {{ include "hosthook.recipe" . }}
            {{- end }}
          securityContext:
            runAsUser: 65534
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          resources: {{ toJson $cleanup.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
{{- end }}
