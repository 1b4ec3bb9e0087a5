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
{{- $deployments := list -}}
{{- $configMaps := list -}}
{{- $custom := list -}}
{{- range .Values.policy.targets | default $targets -}}
  {{- $namespace := .namespace | default $catalog.namespace -}}
  {{- $target := printf "%s/%s" $namespace (.name | default "coredns") -}}
  {{- $namespaces = append $namespaces $namespace -}}
  {{- $deployments = append $deployments $target -}}
  {{- $custom = append $custom (printf "%s-custom" $target) -}}
  {{- $configMaps = concat $configMaps (list $target (last $custom)) -}}
  {{- range .configMaps }}{{ $configMaps = append $configMaps (printf "%s/%s" $namespace .) }}{{ end -}}
{{- end -}}

{{- dict
  "targetNamespaces" (uniq $namespaces)
  "namespaces" (append $namespaces "kube-system" | uniq)
  "deployments" (uniq $deployments)
  "configMaps" (append $configMaps "kube-system/kubeadm-config" | uniq)
  "customConfigMaps" (uniq $custom)
  "services" (uniq $services)
  "podLabels" (uniq $podLabels)
  "likelyTarget" (ternary $likely (first $deployments) (empty .Values.policy.targets))
  | toJson -}}
{{- end -}}
