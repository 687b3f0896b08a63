{{- /* Outside its own namespace the janitor only reads. It can delete no DaemonSet, and no add-on's pod there. */}}
{{- $name := include "janitor.name" . }}
{{- $namespace := .Release.Namespace }}
{{- $clusterWide := print $name "." $namespace }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ toJson $name }}
  namespace: {{ toJson $namespace }}
  labels: {{- include "janitor.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ toJson $clusterWide }}
  labels: {{- include "janitor.labels" . | nindent 4 }}
rules:
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs:
      - list # to find those to look after
      - watch # to see one narrowed or deleted
      - get # to make sure of that before it cleans
  - apiGroups: [""]
    resources: [pods]
    verbs:
      - list # to find their pods and any other that runs the same add-on, and to tell workers which are alive
      - watch # to see them start and end, and workers finish
  - apiGroups: [""]
    resources: [nodes]
    verbs:
      - get # to see whether a node is off or tainted
      - list # to do that for many at once
  {{- if .Values.removeNetwork }}
  - apiGroups: [""]
    resources: [nodes/status]
    verbs:
      - patch # to drop the conditions and annotations that a recipe names
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ toJson $name }}
  namespace: {{ toJson $namespace }}
  labels: {{- include "janitor.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs:
      - create # to start workers
      - delete # to remove finished ones
  - apiGroups: [""]
    resources: [pods/log]
    verbs:
      - get # for a result that is too long for a termination message
  - apiGroups: [""]
    resources: [configmaps]
    verbs:
      - list # to read what it saw before it was restarted
      - create # to note where a DaemonSet's pods run
      - patch # to keep that up to date
      - delete # once those nodes are clean
  - apiGroups: [""]
    resources: [events]
    verbs:
      - create # to record each cleanup
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: [{{ toJson $name }}]
    verbs:
      - get # for its uid, so that the ConfigMaps and workers go with the release
  {{- $grant := toString .Values.scc.grant }}
  {{- if or (eq $grant "true") (and (eq $grant "auto") (.Capabilities.APIVersions.Has "security.openshift.io/v1")) }}
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    resourceNames: [{{ toJson .Values.scc.name }}]
    verbs:
      - use # to run on the host's network, and to start workers
  {{- end }}
{{- range $kind, $role := dict "ClusterRole" $clusterWide "Role" $name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ toJson $role }}
  {{- if eq $kind "Role" }}
  namespace: {{ toJson $namespace }}
  {{- end }}
  labels: {{- include "janitor.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ toJson $role }}}
subjects:
  - {kind: ServiceAccount, name: {{ toJson $name }}, namespace: {{ toJson $namespace }}}
{{- end }}
