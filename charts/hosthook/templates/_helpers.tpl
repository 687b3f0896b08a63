{{/*
Unless they say otherwise, these take this chart's own context.

`hosthook inject` builds the same objects in hooks/inject. tests/cli/test_inject_matches_chart.py compares the two.
*/}}

{{- define "hosthook.name" -}}
{{- .Values.name | default .Release.Name }}
{{- end }}

{{/* For the hook's Job, ServiceAccount and Role. A Job's name has to fit in a label. */}}
{{- define "hosthook.fullname" -}}
{{- .Release.Name }}-hosthook
{{- end }}

{{/* The installation's name as it can stand in a label. The binary derives this and the next two in the same way. */}}
{{- define "hosthook.slug" -}}
{{- $name := include "hosthook.name" . }}
{{- regexMatch "^[a-z0-9]([a-z0-9-]{0,51}[a-z0-9])?$" $name | ternary $name (sha256sum $name | trunc 16) }}
{{- end }}

{{/* The ConfigMap that the hook writes. */}}
{{- define "hosthook.reportName" -}}
hosthook-report-{{ include "hosthook.slug" . }}
{{- end }}

{{/* The ConfigMap that says that an uninstall has begun. */}}
{{- define "hosthook.noticeName" -}}
hosthook-begun-{{ include "hosthook.slug" . }}
{{- end }}

{{- define "hosthook.labels" -}}
app.kubernetes.io/name: hosthook
app.kubernetes.io/instance: {{ toJson .Release.Name }}
app.kubernetes.io/version: {{ toJson .Chart.AppVersion }}
{{- end }}

{{- define "hosthook.imageName" -}}
{{- /* A tag such as 20240101 is a float to Helm, which only JSON writes without an exponent. */}}
{{- .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion | toJson | replace "\"" "" }}
{{- end }}

{{- define "hosthook.image" -}}
{{- include "hosthook.imageName" . | toJson }}
{{- end }}

{{/* Takes any text, and quotes it for an argument or variable. The kubelet would expand $(NAME). */}}
{{- define "hosthook.literal" -}}
{{- $json := replace "$" "$$" . | toJson }}
{{- range untilStep 127 160 1 }}
{{- /* JSON allows these control characters as they are, and YAML does not. */}}
{{- $json = replace (printf "%c" .) (printf "\\u%04x" .) $json }}
{{- end }}
{{- $json }}
{{- end }}

{{/* The recipe travels in the pod's spec, so a change rolls the pods and each keeps its image's recipe. */}}
{{- define "hosthook.recipe" -}}
{{- $recipe := .Values.recipe }}
{{- if not $recipe }}
{{- fail "hosthook: the value 'recipe' is empty; say what the product puts on a node" }}
{{- end }}
{{- if not (kindIs "string" $recipe) }}
{{- $recipe = merge (dict "apiVersion" "hosthook/v1") $recipe | toYaml }}
{{- end }}
{{- if gt (len $recipe) 120000 }}
{{- fail "hosthook: the recipe is too large for an environment variable; ship large files in the image and use 'from'" }}
{{- end }}
{{- include "hosthook.literal" $recipe }}
{{- end }}

{{- define "hosthook.ownNotes" -}}
{{- $release := .Release.Name }}
{{- $namespace := .Release.Namespace }}
{{- $job := include "hosthook.fullname" . }}
{{- if .Values.cleanup.enabled -}}
helm uninstall takes this release's files off every node, and prints each node's result.

If it fails or times out, run it again to continue. The cause is in one of:
  kubectl -n {{ $namespace }} logs job/{{ $job }}
  kubectl -n {{ $namespace }} events | grep {{ $job }}    # if the hook's pod never started
  kubectl -n {{ $namespace }} get configmap {{ include "hosthook.reportName" . }} -o yaml

To remove the release without cleaning:
  helm uninstall {{ $release }} -n {{ $namespace }} --no-hooks
That leaves every file and manifest on the nodes, and a leftover CNI config can stop new pods.
{{- else -}}
The cleanup hook is off, so helm uninstall will leave this release's files on the nodes.
{{- end }}
To clean them by hand:
  hosthook cluster uninstall {{ include "hosthook.name" . }} -n {{ $namespace }} --image {{ include "hosthook.imageName" . }}
{{- with without (list .Values.hostCNIBinDir) "" "/opt/cni/bin" }} --cni-bin-dir {{ first . | squote }}{{ end }}
{{- with without (list .Values.hostCNINetDir) "" "/etc/cni/net.d" }} --cni-net-dir {{ first . | squote }}{{ end }}
{{- with without (list .Values.stateDir) "/var/lib/hosthook" }} --state-dir {{ first . | squote }}{{ end }}
{{- range (include "hosthook.hostPaths" .Values | fromJson).writable }} --host-path {{ squote . }}{{ end }}
{{- if .Values.adopt }} --adopt --release {{ $release }} --recipe RECIPE
where RECIPE is this release's value hosthook.recipe: a name, or a file that you save it to beforehand.
Without it, adopted files are not seen at all.
{{- end }}
{{- end }}
