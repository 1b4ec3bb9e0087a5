{{/*
The match conditions for the rest of the path from a pod to CoreDNS, each named after its webhook. They only
spare calls: the server decides again what it guards.
*/}}

{{- define "coredns-guard.cel.mutate.daemonsets" -}}
[object, oldObject].exists(o, o != null && ({{ include "coredns-guard.cel.servesDns" . }}))
{{- end -}}

{{/* NodeLocal DNSCache counts too, by its name or its image. */}}
{{- define "coredns-guard.cel.validate.daemonsets" -}}
{{- $scope := include "coredns-guard.scope" . | fromJson -}}
{{ include "coredns-guard.cel.mutate.daemonsets" . }}
|| [object, oldObject].exists(o, o != null && (
  has(o.metadata.name) && o.metadata.name in {{ toJson $scope.catalog.nodeLocal }}
  || has(o.spec.template.spec.containers) && o.spec.template.spec.containers.exists(container,
    has(container.image) && container.image.matches({{ toJson $scope.catalog.nodeLocalImage }}))))
{{- end -}}

{{/* A condition cannot see what is mounted, so a ConfigMap of any name counts if a key looks like a file of CoreDNS's. */}}
{{- define "coredns-guard.cel.validate.configmaps" -}}
{{- $scope := include "coredns-guard.scope" . | fromJson -}}
{{- $corednsFile := "'(?i)corefile|hosts$|^(db|hosts)[.]|[.](server|override|db|zone)$'" -}}
!({{ include "coredns-guard.cel.guarded" . }})
&& [object, oldObject].exists(o, o != null && (
  has(o.metadata.name) && (o.metadata.name in {{ toJson $scope.catalog.nodeLocal }}
    {{- range $scope.configMapPrefixes }}
    || (request.namespace + '/' + o.metadata.name).startsWith({{ toJson . }})
    {{- end }})
  || request.namespace in {{ toJson $scope.targetNamespaces }} && (
    has(o.data) && o.data.exists(key, key.matches({{ $corednsFile }}))
    || has(o.binaryData) && o.binaryData.exists(key, key.matches({{ $corednsFile }})))))
{{- end -}}

{{/* The DNS Service may have any name. */}}
{{- define "coredns-guard.cel.validate.services" -}}
{{- $scope := include "coredns-guard.scope" . | fromJson -}}
request.namespace in {{ toJson $scope.targetNamespaces }}
&& [object, oldObject].exists(o, o != null && (has(o.metadata.name) && o.metadata.name in {{ toJson $scope.services }}
  || has(o.spec.ports) && o.spec.ports.exists(each, each.port == {{ $scope.catalog.dnsPort }})))
{{- end -}}

{{/*
A Scale leaves out a count of zero. It shows the selector but not the pods' labels, so a Deployment that is no
target is recognised by "dns", which every distribution's label holds. So does the guard's own name.
*/}}
{{- define "coredns-guard.cel.validate.scale" -}}
{{- $scope := include "coredns-guard.scope" . | fromJson -}}
request.namespace in {{ toJson $scope.targetNamespaces }}
&& request.name != {{ include "coredns-guard.fullname" . | toJson }}
&& !has(object.spec.replicas) && has(oldObject.spec.replicas)
&& ((request.namespace + '/' + request.name) in {{ toJson $scope.workloads }}
  || request.name.contains('dns')
  || has(oldObject.status.selector) && oldObject.status.selector.contains('dns'))
{{- end -}}
