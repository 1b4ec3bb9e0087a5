{{- if eq .Values.tls.source "cert-manager" -}}
{{- $fullname := include "coredns-guard.fullname" . -}}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "coredns-guard.metadata" . | nindent 2 }}
spec:
  secretName: {{ include "coredns-guard.servingSecret" . }}
  dnsNames: [{{ $fullname }}.{{ .Release.Namespace }}.svc]
  usages: [digital signature, server auth]
  privateKey: { algorithm: ECDSA, size: 256, rotationPolicy: Always }
  issuerRef:
    {{- .Values.tls.issuerRef | default (dict "kind" "Issuer" "name" $fullname) | toYaml | nindent 4 }}
{{- if not .Values.tls.issuerRef }}
---
# A self-signed leaf would change caBundle at each renewal, a minute before the mounted files follow. So there
# is a CA, which keeps its key.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "coredns-guard.metadata" . | nindent 2 }}
spec:
  ca:
    secretName: {{ $fullname }}-root
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ $fullname }}-root
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "coredns-guard.labels" . | nindent 4 }}
spec:
  isCA: true
  commonName: coredns-guard root
  secretName: {{ $fullname }}-root
  duration: 87600h0m0s
  privateKey: { algorithm: ECDSA, size: 256, rotationPolicy: Never }
  issuerRef: { kind: Issuer, name: {{ $fullname }}-root }
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ $fullname }}-root
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "coredns-guard.labels" . | nindent 4 }}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
