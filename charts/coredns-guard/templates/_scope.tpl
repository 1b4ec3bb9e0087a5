{{/*
What the policy guards, as JSON; objects are "namespace/name". With `distribution: auto` the server decides at
run time, so this covers every distribution that it can detect.
*/}}
{{- define "coredns-guard.scope" -}}
{{- $catalog := .Files.Get "files/distributions.json" | fromJson -}}
{{- $chosen := dig "distribution" "auto" .Values.policy -}}
{{- $names := ternary $catalog.auto (list $chosen) (eq $chosen "auto") -}}

{{- $targets := list -}}
{{- $services := list -}}
{{- $podLabels := list -}}
{{- $likely := "" -}}
{{- range $names -}}
  {{- $distribution := get $catalog.distributions . -}}
  {{- range $distribution.targets }}{{ $targets = append $targets (dict "name" .) }}{{ end -}}
  {{- $services = append $services $distribution.service -}}
  {{- $podLabels = append $podLabels $distribution.podLabel -}}
  {{- if or (not $likely) (contains $distribution.marker $.Capabilities.KubeVersion.Version) -}}
    {{- $likely = printf "%s/%s" $catalog.namespace (first $distribution.targets) -}}
  {{- end -}}
{{- end -}}

{{- $namespaces := list -}}
{{- $workloads := list -}}
{{- $configMaps := list -}}
{{- $prefixes := list -}}
{{- $custom := list -}}
{{- $accounts := list -}}
{{- range .Values.policy.targets | default $targets -}}
  {{- $namespace := .namespace | default $catalog.namespace -}}
  {{- $target := printf "%s/%s" $namespace (.name | default "coredns") -}}
  {{- $namespaces = append $namespaces $namespace -}}
  {{- $workloads = append $workloads $target -}}
  {{- /* A condition cannot see which account the pods use. In kube-system, most are the control plane's. */ -}}
  {{- $account := ternary (printf "(.*dns.*|default|%s)" (base $target)) ".*" (eq $namespace $catalog.namespace) -}}
  {{- $accounts = append $accounts (print $namespace ":" $account) -}}
  {{- /* CoreDNS's own Helm chart names the Service after the Deployment. */ -}}
  {{- $services = append $services (base $target) -}}
  {{- $custom = append $custom (print $target $catalog.customSuffix) -}}
  {{- $configMaps = concat $configMaps (list $target (last $custom)) -}}
  {{- range .configMaps -}}
    {{- $entry := printf "%s/%s" $namespace (trimSuffix "*" .) -}}
    {{- if hasSuffix "*" . }}{{ $prefixes = append $prefixes $entry }}{{ else }}{{ $configMaps = append $configMaps $entry }}{{ end -}}
  {{- end -}}
{{- end -}}

{{- dict
  "targetNamespaces" (uniq $namespaces)
  "namespaces" (append $namespaces $catalog.namespace | uniq)
  "workloads" (uniq $workloads)
  "configMaps" (append $configMaps (print $catalog.namespace "/" $catalog.kubeadmConfig) | uniq)
  "configMapPrefixes" (uniq $prefixes)
  "catalog" (omit $catalog "distributions")
  "accounts" (printf "(%s)$" (uniq $accounts | join "|"))
  "customConfigMaps" (uniq $custom)
  "services" (append $services $catalog.nodeLocalUpstream | uniq)
  "podLabels" (uniq $podLabels)
  "likelyTarget" (ternary $likely (first $workloads) (empty .Values.policy.targets))
  | toJson -}}
{{- end -}}
