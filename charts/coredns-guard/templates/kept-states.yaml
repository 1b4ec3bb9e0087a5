{{- $name := printf "%s-states" (include "coredns-guard.fullname" .) -}}
# The guard keeps the states that served here, for `restore`. It is rendered, with no data, so that uninstalling
# removes it and an upgrade leaves it alone.
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "coredns-guard.labels" . | nindent 4 }}
type: Opaque
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "coredns-guard.labels" . | nindent 4 }}
rules:
  # The guard recreates a deleted Secret by server-side apply, for which `create` can be limited by name.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ $name }}]
    verbs: [get, create, patch]
  {{- if include "coredns-guard.queriesDns" . }}
  # Its own labels tell whether a NetworkPolicy cuts its query off.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  {{- end }}
---
{{ include "coredns-guard.binding" (list . $name .Release.Namespace) }}
