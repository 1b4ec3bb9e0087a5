{{- $fullname := include "coredns-guard.fullname" . -}}
{{- $scope := include "coredns-guard.scope" . | fromJson -}}
{{- range $namespace := $scope.namespaces }}
{{- $isTarget := has $namespace $scope.targetNamespaces }}
{{- $readsAny := and $isTarget $.Values.rbac.readAnyConfigMap }}
{{- /* RBAC has no patterns for names. */}}
{{- range $scope.configMapPrefixes }}
  {{- if eq (dir .) $namespace }}{{ $readsAny = true }}{{ end }}
{{- end }}
{{- $configMaps := list }}
{{- range $scope.configMaps }}
  {{- if eq (dir .) $namespace }}{{ $configMaps = append $configMaps (base .) }}{{ end }}
{{- end }}
{{- $configMaps = concat $configMaps $scope.catalog.nodeLocal }}
{{- /* The kubelets' settings name the cluster domain. kubeadm put the minor in the name until 1.23. */}}
{{- if eq $namespace $scope.catalog.namespace }}
  {{- $names := $scope.catalog.kubeletConfigs }}
  {{- $configMaps = concat $configMaps (include "coredns-guard.since" (list $ "1.24") | empty | ternary $names (slice $names 0 1)) }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $fullname }}
  namespace: {{ quote $namespace }}
  labels:
    {{- include "coredns-guard.labels" $ | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    {{- if not $readsAny }}
    resourceNames: {{ uniq $configMaps | toJson }}
    {{- end }}
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  {{- if $isTarget }}
  # Labels, not names, tie these to the DNS Service.
  - apiGroups: [apps]
    resources: [deployments, daemonsets, replicasets]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  # A pod's log says which Corefile it runs.
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [services, endpoints]
    verbs: [get, list, watch]
  {{- include "coredns-guard.surroundingsRules" (list $ false) | indent 2 }}
  {{- else }}
  - apiGroups: [apps]
    resources: [daemonsets]
    resourceNames: {{ toJson $scope.catalog.nodeLocal }}
    verbs: [get, list, watch]
  {{- end }}
  {{- if eq $namespace $scope.catalog.namespace }}
  # They say whether RKE2's Helm job would uninstall CoreDNS after a denial.
  - apiGroups: [helm.cattle.io]
    resources: [helmcharts, helmchartconfigs]
    verbs: [get]
  {{- end }}
  {{- if include "coredns-guard.publishesReports" $ }}
  {{- include "coredns-guard.reportRules" $ | trim | nindent 2 }}
  {{- end }}
---
{{ include "coredns-guard.binding" (list $ $fullname $namespace) }}
{{- end }}
