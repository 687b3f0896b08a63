{{- /*
A second helm uninstall deletes the first one's Job, and Helm 3 takes that for success and removes the release.
If the Job's pod had not started by then, only this shows that the nodes are not clean. The hook removes it.
*/}}
{{- if .Values.cleanup.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "hosthook.noticeName" . }}
  namespace: {{ toJson .Release.Namespace }}
  labels:
    {{- include "hosthook.labels" . | nindent 4 }}
    hosthook/role: notice
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation
data:
  report: >-
    An uninstall of {{ include "hosthook.name" . }} began, and its hook has not reported. If the add-on is gone, its files may still be
    on the nodes; hosthook cluster status shows them. If it is still installed, you can delete this.
{{- end }}
