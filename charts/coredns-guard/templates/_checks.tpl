{{/* Refuses pairs of values that the schema cannot judge one by one. */}}
{{- define "coredns-guard.checkValues" -}}
{{- $ports := list (int .Values.port) (int .Values.opsPort) -}}
{{- if eq (first $ports) (last $ports) -}}
  {{- fail (printf "port and opsPort are both %d. Give them different numbers." (first $ports)) -}}
{{- end -}}
{{- if and .Values.hostNetwork (has 10250 $ports) -}}
  {{- fail "With hostNetwork, port 10250 is the kubelet's. Set port and opsPort to free ones, such as 10260 and 10261." -}}
{{- end -}}
{{- with .Values.tls -}}
  {{- if and (eq .source "secret") (not .secretName) -}}
    {{- fail "tls.source is secret, but tls.secretName is empty. Name a Secret that holds tls.crt and tls.key." -}}
  {{- end -}}
  {{- if and (eq .source "secret") (not .caBundle) (not $.Values.webhook.annotations) -}}
    {{- fail "tls.source is secret, but nothing tells the API server which CA to trust. Use --set-file tls.caBundle=ca.crt, or put your CA injector's annotation in webhook.annotations." -}}
  {{- end -}}
  {{- if and (ne .source "secret") (or .secretName .caBundle) -}}
    {{- fail (printf "tls.secretName and tls.caBundle have no effect while tls.source is %s. Set tls.source=secret." .source) -}}
  {{- end -}}
  {{- if and (ne .source "cert-manager") .issuerRef -}}
    {{- fail (printf "tls.issuerRef has no effect while tls.source is %s. Set tls.source=cert-manager." .source) -}}
  {{- end -}}
{{- end -}}
{{- end -}}
