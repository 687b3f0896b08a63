{{- define "janitor.name" -}}
{{- contains "janitor" .Release.Name | ternary .Release.Name (print .Release.Name "-janitor") }}
{{- end }}

{{- define "janitor.selector" -}}
app.kubernetes.io/name: hosthook-janitor
app.kubernetes.io/instance: {{ toJson .Release.Name }}
{{- end }}

{{- define "janitor.labels" -}}
{{ include "janitor.selector" . }}
app.kubernetes.io/version: {{ toJson .Chart.AppVersion }}
{{- end }}

{{/* Takes a flag and its value, and quotes them as one argument. The kubelet would expand $(NAME). */}}
{{- define "janitor.argument" -}}
{{- join "=" . | replace "$" "$$" | toJson }}
{{- end }}
