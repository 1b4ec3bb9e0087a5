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

{{/* What every webhook has. Takes (list $ PATH). */}}
{{- define "coredns-guard.webhookCall" -}}
{{- $root := first . -}}
admissionReviewVersions: [v1]
sideEffects: NoneOnDryRun
matchPolicy: Equivalent
timeoutSeconds: {{ int $root.Values.webhook.timeoutSeconds }}
clientConfig:
  {{- with $root.Values.tls.caBundle }}
  caBundle: {{ b64enc . }}
  {{- end }}
  service:
    name: {{ include "coredns-guard.fullname" $root }}
    namespace: {{ $root.Release.Namespace | quote }}
    path: {{ last . }}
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

{{/* Takes (list GROUP RESOURCE OPERATIONS). */}}
{{- define "coredns-guard.rule" -}}
- apiGroups: [{{ index . 0 | quote }}]
  apiVersions: [v1]
  resources: [{{ index . 1 }}]
  operations: [{{ index . 2 }}]
  scope: Namespaced
{{- end -}}

{{/* Takes (list NAME EXPRESSION). */}}
{{- define "coredns-guard.condition" -}}
- name: {{ first . }}
  expression: |-
    {{- last . | nindent 4 }}
{{- end -}}

{{/* Empty unless policy.controlPlanes switches something on. */}}
{{- define "coredns-guard.controlPlaneRules" -}}
{{- $resources := list -}}
{{- if dig "controlPlanes" "kamaji" false .Values.policy -}}
  {{- $resources = list "kamaji.clastix.io/tenantcontrolplanes" "controlplane.cluster.x-k8s.io/kamajicontrolplanes" -}}
{{- end -}}
{{- if dig "controlPlanes" "clusterApi" false .Values.policy -}}
  {{- $resources = append $resources "controlplane.cluster.x-k8s.io/kubeadmcontrolplanes" -}}
{{- end -}}
{{- range $resources }}
- apiGroups: [{{ dir . }}]
  apiVersions: ["*"]
  resources: [{{ base . }}]
  operations: [CREATE, UPDATE]
  scope: Namespaced
{{- end -}}
{{- end -}}
