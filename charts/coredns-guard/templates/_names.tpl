{{- define "coredns-guard.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-coredns-guard" .Release.Name) (contains "coredns-guard" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "coredns-guard.selectorLabels" -}}
app.kubernetes.io/name: coredns-guard
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "coredns-guard.labels" -}}
{{ include "coredns-guard.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 | quote }}
{{- end -}}

{{/* The metadata of an object that has the release's name and namespace. */}}
{{- define "coredns-guard.metadata" -}}
name: {{ include "coredns-guard.fullname" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "coredns-guard.labels" . | nindent 2 }}
{{- end -}}

{{- define "coredns-guard.image" -}}
{{- with .Values.image -}}
{{- if .registry }}{{ trimSuffix "/" .registry }}/{{ end }}{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}
{{- with .digest }}@{{ . }}{{ end -}}
{{- end -}}
{{- end -}}

{{- define "coredns-guard.caSecret" -}}
{{ include "coredns-guard.fullname" . }}-ca
{{- end -}}

{{/* The Secret that is mounted when the certificate is not self-managed. */}}
{{- define "coredns-guard.servingSecret" -}}
{{- if eq .Values.tls.source "secret" }}{{ .Values.tls.secretName }}{{ else }}{{ include "coredns-guard.fullname" . }}-tls{{ end -}}
{{- end -}}

{{/* "true" if the cluster is at least the given minor. Takes (list $ "1.28"). */}}
{{- define "coredns-guard.since" -}}
{{- if semverCompare (printf ">=%s.0-0" (last .)) (first .).Capabilities.KubeVersion.Version }}true{{ end -}}
{{- end -}}
