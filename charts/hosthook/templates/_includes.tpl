{{/*
What a parent chart includes. Each takes the parent's top-level context:

  initContainers:
    {{- include "hosthook.initContainers" . | nindent 8 }}
  volumes:
    {{- include "hosthook.volumes" . | nindent 8 }}
*/}}

{{/*
The first container installs and exits, so the product starts only once its files are there and recorded.
The second is a sidecar that keeps them up. It stops after the product's own containers do, which is how
a late cleanup can tell that the product has stopped writing. Its readiness counts towards the pod's. It
has no startup probe, since the product's containers would wait for that.
*/}}
{{- define "hosthook.initContainers" -}}
{{- $ := .Subcharts.hosthook }}
{{- $dirs := include "hosthook.dirs" . | fromJson }}
{{- $variables := include "hosthook.envFromValues" . | fromJson }}
{{- range $name := list "hosthook-install" "hosthook-watch" }}
{{- $probed := and (eq $name "hosthook-watch") $.Values.readiness.enabled }}
- name: {{ $name }}
  image: {{ include "hosthook.image" $ }}
  imagePullPolicy: {{ $.Values.image.pullPolicy }}
  command: [/hosthook]
  args:
    - install
    - env:HOSTHOOK_RECIPE
    - --name={{ include "hosthook.name" $ }}
    - --writer=$(HOSTHOOK_POD_NAMESPACE)/$(HOSTHOOK_POD_UID)
    - --hook
    {{- if $.Values.adopt }}
    - --adopt
    {{- end }}
    {{- if eq $name "hosthook-watch" }}
    - --watch
  restartPolicy: Always
    {{- end }}
  {{- if $probed }}
  readinessProbe:
    exec:
      command: [/hosthook, ready, --version] # An image of 0.1.0 has no `ready`, and passes by the flag.
    periodSeconds: {{ int $.Values.readiness.periodSeconds }}
    timeoutSeconds: 10
    failureThreshold: 2
  {{- end }}
  env:
    - {name: HOSTHOOK_ROOT, value: /host}
    - {name: HOSTHOOK_CNI_BIN_DIR, value: {{ include "hosthook.literal" $dirs.bin }}}
    - {name: HOSTHOOK_CNI_NET_DIR, value: {{ include "hosthook.literal" $dirs.net }}}
    - {name: HOSTHOOK_STATE_DIR, value: {{ include "hosthook.literal" $.Values.stateDir }}}
    {{- with $.Values.kubeletDir }}
    - {name: HOSTHOOK_KUBELET_DIR, value: {{ include "hosthook.literal" . }}}
    {{- end }}
    {{- if not $.Values.cleanup.enabled }}
    - {name: HOSTHOOK_CLEANUP, value: "false"} # For the janitor.
    {{- end }}
    {{- if $dirs.sysctls }}
    - {name: HOSTHOOK_HOST_SYSCTLS, value: "true"}
    {{- end }}
    {{- if $probed }}
    - {name: HOSTHOOK_READY_FILE, value: /run/hosthook/ready}
    {{- end }}
    - {name: HOSTHOOK_POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
    - {name: HOSTHOOK_POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
    - name: HOSTHOOK_RECIPE
      value: {{ include "hosthook.recipe" $ }}
    {{- range $variable, $text := $variables }}
    - {name: {{ toJson $variable }}, value: {{ include "hosthook.literal" $text }}}
    {{- end }}
    {{- range $.Values.installer.env }}
    - {{ toJson . }}
    {{- end }}
  volumeMounts:
    {{- range $index, $path := $dirs.mounted }}
    - {name: hosthook-{{ $index }}, mountPath: {{ print "/host" $path | toJson }}, readOnly: {{ not (has $path $dirs.writable) }}}
    {{- end }}
    {{- if $probed }}
    - {name: hosthook-ready, mountPath: /run/hosthook}
    {{- end }}
    {{- range $.Values.installer.extraVolumeMounts }}
    - {{ toJson . }}
    {{- end }}
  securityContext:
    runAsUser: 0
    runAsNonRoot: false
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL], add: [CHOWN, DAC_OVERRIDE, FOWNER, FSETID, SETFCAP]}
    seccompProfile: {type: RuntimeDefault}
    seLinuxOptions: {type: {{ toJson $.Values.seLinuxType }}}
  resources: {{ toJson $.Values.installer.resources }}
  terminationMessagePolicy: FallbackToLogsOnError
{{- end }}
{{- end }}

{{- define "hosthook.volumes" -}}
{{- $dirs := include "hosthook.dirs" . | fromJson }}
{{- range $index, $path := $dirs.mounted }}
- name: hosthook-{{ $index }}
  hostPath: {path: {{ toJson $path }}, type: DirectoryOrCreate}
{{- end }}
{{- if .Subcharts.hosthook.Values.readiness.enabled }}
- name: hosthook-ready
  emptyDir: {medium: Memory}
{{- end }}
{{- end }}

{{/* The text of each variable in installer.envFromValues. One whose value is unset is left out. */}}
{{- define "hosthook.envFromValues" -}}
{{- $variables := dict }}
{{- range $variable, $path := .Subcharts.hosthook.Values.installer.envFromValues }}
{{- $value := $.Values.AsMap }}
{{- range splitList "." $path }}
{{- if kindIs "map" $value }}
{{- $value = index $value . }}
{{- else if not (kindIs "invalid" $value) }}
{{- fail (printf "hosthook: installer.envFromValues.%s is %q, but what comes before %q is not a map" $variable $path .) }}
{{- end }}
{{- end }}
{{- if not (kindIs "invalid" $value) }}
{{- $_ := set $variables $variable (kindIs "string" $value | ternary $value (toJson $value)) }}
{{- end }}
{{- end }}
{{- toJson $variables }}
{{- end }}

{{/* For the parent's NOTES.txt, since Helm does not show a subchart's. */}}
{{- define "hosthook.notes" -}}
{{- $dirs := include "hosthook.dirs" . | fromJson }}
{{- $own := .Subcharts.hosthook }}
{{- $values := merge (dict "hostCNIBinDir" $dirs.bin "hostCNINetDir" $dirs.net) $own.Values }}
{{- include "hosthook.ownNotes" (dict "Values" $values "Release" $own.Release "Chart" $own.Chart) }}
{{- end }}
