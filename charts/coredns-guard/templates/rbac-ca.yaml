{{- if eq .Values.tls.source "self-managed" -}}
{{- $name := include "coredns-guard.caSecret" . -}}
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
---
{{ include "coredns-guard.binding" (list . $name .Release.Namespace) }}
{{- end }}
