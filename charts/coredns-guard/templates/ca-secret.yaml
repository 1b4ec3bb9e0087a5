{{- if eq .Values.tls.source "self-managed" -}}
# The guard fills it. It is rendered, with no data, so that uninstalling removes it.
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "coredns-guard.caSecret" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "coredns-guard.labels" . | nindent 4 }}
type: Opaque
{{- end }}
