{{- define "coredns-guard.hasMatchConditions" -}}
{{- include "coredns-guard.since" (list . "1.28") -}}
{{- end -}}

{{- define "coredns-guard.failsClosed" -}}
{{- $enforcing := eq (dig "mode" "enforce" .Values.policy) "enforce" -}}
{{- if and .Values.webhook.failClosed $enforcing (include "coredns-guard.hasMatchConditions" .) }}true{{ end -}}
{{- end -}}

{{- define "coredns-guard.webhookMetadata" -}}
{{- /* Without this, AKS rewrites the namespace selector and the guard is never called for kube-system. */ -}}
{{- $annotations := dict "admissions.enforcer/disabled" "true" -}}
{{- if eq .Values.tls.source "cert-manager" -}}
  {{- $certificate := printf "%s/%s" .Release.Namespace (include "coredns-guard.fullname" .) -}}
  {{- $_ := set $annotations "cert-manager.io/inject-ca-from" $certificate -}}
{{- end -}}
name: {{ include "coredns-guard.fullname" . }}
labels:
  {{- merge (include "coredns-guard.labels" . | fromYaml) .Values.webhook.labels | toYaml | nindent 2 }}
annotations:
  {{- mergeOverwrite $annotations .Values.webhook.annotations | toYaml | nindent 2 }}
{{- end -}}

{{/* What every webhook has. Takes (list $ PATH), and may take a limit on the time-out as a third.
The guard fills in an empty path, with a secret that proves the API server. */}}
{{- define "coredns-guard.webhookCall" -}}
{{- $root := first . -}}
admissionReviewVersions: [v1]
sideEffects: NoneOnDryRun
matchPolicy: Equivalent
timeoutSeconds: {{ min $root.Values.webhook.timeoutSeconds (slice . 2 | first | default $root.Values.webhook.timeoutSeconds) }}
clientConfig:
  {{- with $root.Values.tls.caBundle }}
  caBundle: {{ b64enc . }}
  {{- end }}
  service:
    name: {{ include "coredns-guard.fullname" $root }}
    namespace: {{ $root.Release.Namespace | quote }}
    {{- with index . 1 }}
    path: {{ . }}
    {{- end }}
    port: 443
{{- end -}}

{{/* Namespaces carry their name as a label from 1.21 on. Before that, the server does the filtering. */}}
{{- define "coredns-guard.namespaceSelector" -}}
{{- if include "coredns-guard.since" (list . "1.21") -}}
namespaceSelector:
  matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: In
      values: {{ (include "coredns-guard.scope" . | fromJson).namespaces | toJson }}
{{- else -}}
namespaceSelector: {}
{{- end -}}
{{- end -}}

{{/* One rule of files/kinds.json. Takes (list $ ROUTE NAME), and then any operations to leave out. */}}
{{- define "coredns-guard.rule" -}}
{{- $rule := index ((first .).Files.Get "files/kinds.json" | fromJson).rules (index . 1) (index . 2) -}}
{{- range slice . 3 }}{{ $_ := set $rule "operations" (without $rule.operations .) }}{{ end -}}
- {{ toJson $rule }}
{{- end -}}

{{/*
A webhook for one more kind on the path from a pod to CoreDNS. Takes (list $ ROUTE NAME). It fails open, and
waits 10 seconds at most: the API server gives a whole write 34, and a hung guard must not use them up.
*/}}
{{- define "coredns-guard.pathWebhook" -}}
{{- $root := first . -}}
{{- $route := index . 1 -}}
- name: {{ last . }}.coredns-guard.io
  failurePolicy: Ignore
  {{- if eq $route "mutate" }}
  reinvocationPolicy: IfNeeded
  {{- end }}
  {{- include "coredns-guard.webhookCall" (list $root (ternary "/mutate" "" (eq $route "mutate")) 10) | nindent 2 }}
  {{- include "coredns-guard.namespaceSelector" $root | nindent 2 }}
  rules:
    {{- include "coredns-guard.rule" . | nindent 4 }}
  {{- if include "coredns-guard.hasMatchConditions" $root }}
  {{- $expression := include (printf "coredns-guard.cel.%s.%s" $route (last .)) $root }}
  matchConditions:
    {{- include "coredns-guard.condition" (list "guarded" $expression) | nindent 4 }}
    {{- if eq $route "mutate" }}
    {{- include "coredns-guard.lacksATag" $root | nindent 4 }}
    {{- else if ne (last .) "scale" }}
    {{- include "coredns-guard.notBreakGlass" $root | nindent 4 }}
    {{- end }}
  {{- end }}
{{- end -}}

{{/* The condition that spares a workload whose images all have tags the call to the mutator. */}}
{{- define "coredns-guard.lacksATag" -}}
{{- include "coredns-guard.condition" (list "lacks-a-tag" (.Files.Get "files/kinds.json" | fromJson).lacksATag) -}}
{{- end -}}

{{/* Takes (list NAME EXPRESSION). */}}
{{- define "coredns-guard.condition" -}}
- name: {{ first . }}
  expression: |-
    {{- last . | nindent 4 }}
{{- end -}}

{{/* As a JSON list of "group/resource". */}}
{{- define "coredns-guard.controlPlaneResources" -}}
{{- $resources := list -}}
{{- range (.Files.Get "files/kinds.json" | fromJson).controlPlanes -}}
  {{- if dig "controlPlanes" .controller false $.Values.policy }}{{ $resources = append $resources .resource }}{{ end -}}
{{- end -}}
{{- toJson $resources -}}
{{- end -}}

{{/* Empty unless policy.controlPlanes switches something on. */}}
{{- define "coredns-guard.controlPlaneRules" -}}
{{- range include "coredns-guard.controlPlaneResources" . | fromJsonArray }}
- apiGroups: [{{ dir . }}]
  apiVersions: ["*"]
  resources: [{{ base . }}]
  operations: [CREATE, UPDATE]
  scope: Namespaced
{{- end -}}
{{- end -}}
