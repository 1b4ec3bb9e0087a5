{{/* The cluster around CoreDNS. Its kinds are in files/kinds.json, each in a group that a value switches. */}}

{{/* The groups that are off, with commas. `helm upgrade --reuse-values` may leave the value out. */}}
{{- define "coredns-guard.skippedGroups" -}}
{{- $skipped := list -}}
{{- range $group, $isOn := .Values.surroundings -}}
  {{- if not $isOn }}{{ $skipped = append $skipped $group }}{{ end -}}
{{- end -}}
{{- join "," $skipped -}}
{{- end -}}

{{/* The kinds that the guard follows, as a JSON list. NetworkPolicies beside CoreDNS are never switched off. */}}
{{- define "coredns-guard.surroundings" -}}
{{- $skipped := include "coredns-guard.skippedGroups" . | splitList "," -}}
{{- $kinds := list -}}
{{- range (.Files.Get "files/kinds.json" | fromJson).surroundings -}}
  {{- if not (has .group $skipped) -}}
    {{- $kinds = append $kinds . -}}
  {{- else if eq .kind "NetworkPolicy" -}}
    {{- $kinds = append $kinds (set . "inEveryNamespace" false) -}}
  {{- end -}}
{{- end -}}
{{- toJson $kinds -}}
{{- end -}}

{{/* RBAC rules. Takes (list $ true) for the ClusterRole, and (list $ false) for a target's namespace. */}}
{{- define "coredns-guard.surroundingsRules" -}}
{{- range include "coredns-guard.surroundings" (first .) | fromJsonArray }}
{{- if eq (or .isClusterScoped .inEveryNamespace) (last $) }}
- {{ toJson .read }}
{{- end }}
{{- end }}
{{- end -}}

{{/*
One webhook for each group. They fail open within 2 seconds, since these kinds are written for much besides DNS.
The API server's own start, and the deletion of a namespace, never wait for them.
*/}}
{{- define "coredns-guard.surroundingsWebhooks" -}}
{{- $scope := include "coredns-guard.scope" . | fromJson -}}
{{- $groups := dict -}}
{{- range include "coredns-guard.surroundings" . | fromJsonArray -}}
  {{- if .condition }}{{ $_ := set $groups .group (append (get $groups .group | default list) .) }}{{ end -}}
{{- end -}}
{{- range $group, $kinds := $groups }}
- name: {{ lower $group }}.coredns-guard.io
  failurePolicy: Ignore
  {{- include "coredns-guard.webhookCall" (list $ "" 2) | nindent 2 }}
  {{- $isEverywhere := false }}
  rules:
    {{- range $kinds }}
    {{- $isEverywhere = or $isEverywhere .inEveryNamespace }}
    {{- include "coredns-guard.rule" (list $ "validate" .kind) | nindent 4 }}
    {{- end }}
  {{- ternary "namespaceSelector: {}" (include "coredns-guard.namespaceSelector" $) $isEverywhere | nindent 2 }}
  {{- if include "coredns-guard.hasMatchConditions" $ }}
  matchConditions:
    {{- $writers := "['system:apiserver', 'system:serviceaccount:kube-system:namespace-controller']" }}
    {{- include "coredns-guard.condition" (list "not-the-control-plane" (printf "!(request.userInfo.username in %s)" $writers)) | nindent 4 }}
    {{- range $kinds }}
    {{- $expression := .condition | replace "DNS_NAMESPACES" (toJson $scope.targetNamespaces) | replace "DNS_ACCOUNTS" (toJson $scope.accounts) }}
    {{- include "coredns-guard.condition" (list (lower .kind) $expression) | nindent 4 }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end -}}
