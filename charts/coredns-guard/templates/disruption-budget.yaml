{{- if .Values.podDisruptionBudget.enabled -}}
apiVersion: policy/{{ if include "coredns-guard.since" (list . "1.21") }}v1{{ else }}v1beta1{{ end }}
kind: PodDisruptionBudget
metadata:
  {{- include "coredns-guard.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  {{- if include "coredns-guard.since" (list . "1.27") }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  {{- end }}
  selector:
    matchLabels:
      {{- include "coredns-guard.selectorLabels" . | nindent 6 }}
{{- end }}
