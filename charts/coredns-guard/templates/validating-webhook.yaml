{{- $guarded := include "coredns-guard.condition" (list "guarded" (include "coredns-guard.cel.guarded" .)) -}}
{{- $changesDns := include "coredns-guard.cel.changesDns" . -}}
{{- $waivers := include "coredns-guard.waivers" . | fromJson -}}
{{- $hasConditions := include "coredns-guard.hasMatchConditions" . -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "coredns-guard.webhookMetadata" . | nindent 2 }}
webhooks:
  {{- if $hasConditions }}
  # Writes that change what DNS runs.
  - name: changes.coredns-guard.io
    failurePolicy: {{ if include "coredns-guard.failsClosed" . }}Fail{{ else }}Ignore{{ end }}
    {{- include "coredns-guard.webhookCall" (list . "") | nindent 4 }}
    {{- include "coredns-guard.namespaceSelector" . | nindent 4 }}
    rules:
      {{- include "coredns-guard.rule" (list . "validate" "deployments" "DELETE") | nindent 6 }}
      {{- include "coredns-guard.rule" (list . "validate" "configmaps" "DELETE") | nindent 6 }}
    matchConditions:
      {{- $guarded | nindent 6 }}
      {{- include "coredns-guard.condition" (list "changes-dns" $changesDns) | nindent 6 }}
      {{- range $name, $waiver := $waivers }}
      {{- include "coredns-guard.condition" (list (printf "not-%s" $name) (printf "!(%s)" $waiver)) | nindent 6 }}
      {{- end }}
      {{- include "coredns-guard.notBreakGlass" . | nindent 6 }}
  # Exactly the guarded writes that the webhook above leaves, so each is judged once.
  {{- end }}
  - name: validate.coredns-guard.io
    failurePolicy: Ignore
    {{- include "coredns-guard.webhookCall" (list . "") | nindent 4 }}
    {{- include "coredns-guard.namespaceSelector" . | nindent 4 }}
    rules:
      {{- include "coredns-guard.rule" (list . "validate" "deployments") | nindent 6 }}
      {{- include "coredns-guard.rule" (list . "validate" "configmaps") | nindent 6 }}
    {{- if $hasConditions }}
    {{- $failsOpen := printf "!(%s)" $changesDns }}
    {{- range $waivers }}{{ $failsOpen = printf "%s\n|| (%s)" $failsOpen . }}{{ end }}
    matchConditions:
      {{- $guarded | nindent 6 }}
      {{- include "coredns-guard.condition" (list "fails-open" $failsOpen) | nindent 6 }}
      {{- include "coredns-guard.notBreakGlass" . | nindent 6 }}
    {{- end }}
  {{- /* Without match conditions, the webhook above gets every ConfigMap already. */}}
  {{- if $hasConditions }}
  {{- include "coredns-guard.pathWebhook" (list . "validate" "configmaps") | nindent 2 }}
  {{- end }}
  {{- range list "daemonsets" "services" "scale" }}
  {{- include "coredns-guard.pathWebhook" (list $ "validate" .) | nindent 2 }}
  {{- end }}
  {{- with and $hasConditions (include "coredns-guard.cel.breakGlass" .) }}
  # The API server has checked the verb, so its holder gets in even while the guard's own check would fail.
  - name: break-glass.coredns-guard.io
    failurePolicy: Ignore
    {{- include "coredns-guard.webhookCall" (list $ ($.Files.Get "files/kinds.json" | fromJson).breakGlass.path 10) | nindent 4 }}
    {{- include "coredns-guard.namespaceSelector" $ | nindent 4 }}
    rules:
      {{- range list "deployments" "configmaps" "daemonsets" "services" }}
      {{- include "coredns-guard.rule" (list $ "validate" . "DELETE") | nindent 6 }}
      {{- end }}
    matchConditions:
      {{- include "coredns-guard.condition" (list "break-glass" .) | nindent 6 }}
  {{- end }}
  {{- include "coredns-guard.surroundingsWebhooks" . | nindent 2 }}
  {{- with include "coredns-guard.controlPlaneRules" . }}
  - name: controlplanes.coredns-guard.io
    failurePolicy: Ignore
    {{- include "coredns-guard.webhookCall" (list $ "") | nindent 4 }}
    rules:
      {{- trim . | nindent 6 }}
  {{- end }}
