{{- /*
These are ordinary objects of the release, so the hook does not depend on weights, which Argo CD ignores.
The ServiceAccount also owns whatever the hook detaches or starts, which so goes with the release.
*/}}
{{- if .Values.cleanup.enabled }}
{{- $name := include "hosthook.fullname" . }}
{{- $namespace := .Release.Namespace }}
{{- $deferredNamespace := .Values.cleanup.deferredNamespace | default $namespace }}
{{- $secrets := list }}
{{- range .Values.imagePullSecrets }}
{{- $secrets = append $secrets .name }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ toJson $namespace }}
  labels: {{- include "hosthook.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}.{{ $namespace }}
  labels: {{- include "hosthook.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs:
      - list # to find the nodes, and which can be reached
      - get # to see whether a slow one has gone away
  {{- /* If the recipe has one of those keys, as these built-in ones do. */}}
  {{- $recipe := toJson .Values.recipe }}
  {{- if or (has .Values.recipe (list "calico" "flannel")) (contains "conditions" $recipe) (contains "annotations" $recipe) }}
  - apiGroups: [""]
    resources: [nodes/status]
    verbs:
      - patch # to drop the conditions and annotations that the recipe names
  {{- end }}
  {{- if not .Values.cleanup.skipPodLookup }}
  - apiGroups: [""]
    resources: [pods]
    verbs:
      - list # to name those that use a plugin that is leaving, and to tell workers which are alive
  - apiGroups: [k8s.cni.cncf.io]
    resources: [network-attachment-definitions]
    verbs:
      - list # to name those that call such a plugin
  {{- end }}
  {{- if .Values.adopt }}
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs:
      - list # to adopt nothing while the same product runs outside the release
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ toJson $namespace }}
  labels: {{- include "hosthook.labels" . | nindent 4 }}
rules:
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs:
      - list # to find the writers, and the directories that they use
      - delete # to detach them from their pods
      - get # to see which nodes they are on, that they are gone, and that they stay so
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs:
      - list # to find those of a detached DaemonSet
      - patch # to have them go with the release
      - delete # only because some clusters require it of whoever sets an owner
  - apiGroups: [""]
    resources: [pods]
    verbs:
      - list # to find the writers, and a killed run's workers
      - watch # to see writers stop and workers finish
      - patch # to have detached writers go with the release
      - create # to start workers
      - delete # to stop writers, and remove finished workers
  - apiGroups: [""]
    resources: [pods/log]
    verbs:
      - get # for a result that is too long for a termination message
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: [{{ $name }}]
    verbs:
      - get # for its uid, to name it as an owner, and for the release that it is part of
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ include "hosthook.reportName" . }}]
    verbs:
      - get # to continue an earlier run
      - create # to record what a later run needs
      - patch # to add the nodes that are not clean
      - delete # once all are
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ include "hosthook.noticeName" . }}]
    verbs:
      - delete # once the report has taken its place
  {{- if not .Values.cleanup.skipProbe }}
  - apiGroups: [""]
    resources: [events]
    verbs:
      - list # to learn why the probe pod fails, if it does
  {{- end }}
  {{- $grant := toString .Values.scc.grant }}
  {{- if or (eq $grant "true") (and (eq $grant "auto") (.Capabilities.APIVersions.Has "security.openshift.io/v1")) }}
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    resourceNames: [{{ toJson .Values.scc.name }}]
    verbs:
      - use # to run on the host's network, and to start workers
  {{- end }}
  {{- if and $secrets (not .Values.strict) }}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: {{ toJson $secrets }}
    verbs:
      - get # to copy them for deferred Jobs
  {{- end }}
{{- $bindings := list (dict "kind" "ClusterRole" "name" (print $name "." $namespace)) (dict "kind" "Role" "name" $name "namespace" $namespace) }}
{{- if .Values.cleanup.requireHelmRecord }}
{{- $reading := print $name "-record." $namespace }}
{{- $recordNamespace := .Values.cleanup.helmRecordNamespace | default $namespace }}
{{- $bindings = append $bindings (dict "kind" "Role" "name" $reading "namespace" $recordNamespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $reading }}
  namespace: {{ toJson $recordNamespace }}
  labels: {{- include "hosthook.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs:
      - list # to read the labels of Helm's record; its name changes with each revision
{{- end }}
{{- if not .Values.strict }}
{{- $deferring := print $name "-defer." $namespace }}
{{- $bindings = append $bindings (dict "kind" "Role" "name" $deferring "namespace" $deferredNamespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $deferring }}
  namespace: {{ toJson $deferredNamespace }}
  labels: {{- include "hosthook.labels" . | nindent 4 }}
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs:
      - create # to leave one for each node that cannot be reached
      - list # to find those of an earlier run
      - delete # where this run has made them needless
  - apiGroups: [""]
    resources: [pods]
    verbs:
      - create # as a dry run, to learn whether such a Job's pod would be admitted
  {{- if $secrets }}
  - apiGroups: [""]
    resources: [secrets]
    verbs:
      - create # for its copies of the pull secrets
  {{- end }}
{{- end }}
{{- range $bindings }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ toJson . }}
  {{- end }}
  labels: {{- include "hosthook.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: {{ .name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ toJson $namespace }}}
{{- end }}
{{- end }}
