apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "coredns-guard.metadata" . | nindent 2 }}
data:
  policy.yaml: |
    {{- include "coredns-guard.policy" . | nindent 4 }}
---
{{- $fullname := include "coredns-guard.fullname" . }}
{{- $name := printf "%s-policy" $fullname }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "coredns-guard.labels" . | nindent 4 }}
rules:
  # The guard follows its policy. While it cannot apply that, it notes the one in force in an annotation.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ $fullname }}]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
{{ include "coredns-guard.binding" (list . $name .Release.Namespace) }}
