{{- $name := printf "%s-record" (include "coredns-guard.fullname" .) -}}
# The replicas share an annotation on it. It is rendered, with no content, so that uninstalling removes it.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "coredns-guard.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "coredns-guard.labels" . | nindent 4 }}
rules:
  # The guard recreates a missing Lease by server-side apply, for which `create` can be limited by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ $name }}]
    verbs: [get, list, watch, create, patch]
---
{{ include "coredns-guard.binding" (list . $name .Release.Namespace) }}
