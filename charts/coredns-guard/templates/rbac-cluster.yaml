{{- $fullname := include "coredns-guard.fullname" . -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $fullname }}
  labels:
    {{- include "coredns-guard.labels" . | nindent 4 }}
rules:
  # Asks whether a user may break the glass, and what CoreDNS's own ServiceAccount may do.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  {{- include "coredns-guard.surroundingsRules" (list . true) | indent 2 }}
  {{- range include "coredns-guard.controlPlaneResources" . | fromJsonArray }}
  - apiGroups: [{{ dir . }}]
    resources: [{{ base . }}]
    verbs: [list]
  {{- end }}
  # Keeps caBundle, the path and the owner set. OwnerReferencesPermissionEnforcement asks `delete` for the last.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
    resourceNames: [{{ $fullname }}]
    verbs: [get, list, watch, patch, delete]
  {{- if include "coredns-guard.controlPlaneRules" . }}
  {{- if include "coredns-guard.publishesReports" . }}
  # A tenant's results go into its own namespace.
  {{- include "coredns-guard.reportRules" . | trim | nindent 2 }}
  {{- end }}
  # An Event goes beside its control-plane object, in any namespace.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  {{- end }}
---
{{ include "coredns-guard.binding" (list . $fullname "") }}
{{- if dig "breakGlass" true .Values.policy }}
---
# Bound to nobody. Bind it to those who may override the guard without being cluster administrators.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $fullname }}-break-glass
  labels:
    {{- include "coredns-guard.labels" . | nindent 4 }}
rules:
  {{- with (.Files.Get "files/kinds.json" | fromJson).breakGlass }}
  - apiGroups: [{{ .group }}]
    resources: [{{ .resource }}]
    verbs: [{{ .verb }}]
  {{- end }}
{{- end }}
