{{- /* Helm would otherwise say only that it timed out, and only at uninstall. */}}
{{- range list .Release.Namespace .Values.cleanup.deferredNamespace | compact | uniq }}
{{- $level := lookup "v1" "Namespace" "" . | dig "metadata" "labels" "pod-security.kubernetes.io/enforce" "privileged" }}
{{- if ne $level "privileged" }}
{{- fail (printf "hosthook: the namespace %s enforces the Pod Security level %s, which rejects pods with host paths. Run: kubectl label namespace %s pod-security.kubernetes.io/enforce=privileged --overwrite" . $level .) }}
{{- end }}
{{- end }}
