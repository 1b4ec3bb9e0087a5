{{- $name := printf "%s-namespace" (include "coredns-guard.fullname" .) -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "coredns-guard.labels" . | nindent 4 }}
rules:
  # The guard makes its Namespace the owner of its webhook configurations, so that they go with it.
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [{{ .Release.Namespace | quote }}]
    verbs: [list, watch]
---
{{ include "coredns-guard.binding" (list . $name "") }}
