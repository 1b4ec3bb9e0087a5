{{/*
The CEL of the match conditions. It keeps to what Kubernetes 1.28 compiles, and tests every optional field
with has(): an expression that fails to evaluate refuses the write.
*/}}

{{/* The workload `o` is a target, or its pods carry the DNS label. A name may be missing: see generateName. */}}
{{- define "coredns-guard.cel.servesDns" -}}
{{- $scope := include "coredns-guard.scope" . | fromJson -}}
has(o.metadata.name) && (request.namespace + '/' + o.metadata.name) in {{ toJson $scope.workloads }}
  || request.namespace in {{ toJson $scope.targetNamespaces }}
    && has(o.spec.template.metadata) && has(o.spec.template.metadata.labels)
    && o.spec.template.metadata.labels.exists(key,
      (key + '=' + o.spec.template.metadata.labels[key]) in {{ toJson $scope.podLabels }})
{{- end -}}

{{/* The write concerns a guarded Deployment, or a ConfigMap that is guarded by its exact name. */}}
{{- define "coredns-guard.cel.guarded" -}}
{{- $scope := include "coredns-guard.scope" . | fromJson -}}
[object, oldObject].exists(o, o != null && (
  request.kind.kind == 'ConfigMap' && has(o.metadata.name)
    && (request.namespace + '/' + o.metadata.name) in {{ toJson $scope.configMaps }}
  || request.kind.kind == 'Deployment' && ({{ include "coredns-guard.cel.servesDns" . }})))
{{- end -}}

{{/*
The write changes what DNS runs. Creating a target does not: either it restores DNS, or the target exists and
the create will fail, which kubeadm needs to see before it updates. kubeadm-config changes nothing that runs.
*/}}
{{- define "coredns-guard.cel.changesDns" -}}
{{- $scope := include "coredns-guard.scope" . | fromJson -}}
request.operation != 'DELETE' && (
  request.kind.kind == 'Deployment' && (request.operation == 'CREATE'
    ? !((request.namespace + '/' + object.metadata.name) in {{ toJson $scope.workloads }})
    : ({{ include "coredns-guard.cel.judgedPartDiffers" (list . "Deployment") }})
      && !({{ include "coredns-guard.cel.onlyTunes" . }}))
  || request.kind.kind == 'ConfigMap' && (request.operation == 'CREATE'
    ? (request.namespace + '/' + object.metadata.name) in {{ toJson $scope.customConfigMaps }}
      && (has(object.data) || has(object.binaryData))
    : object.metadata.name != {{ toJson $scope.catalog.kubeadmConfig }}
      && ({{ include "coredns-guard.cel.judgedPartDiffers" (list . "ConfigMap") }})))
{{- end -}}

{{/* An update changes a field that the rules read. Takes the root context and the kind. */}}
{{- define "coredns-guard.cel.judgedPartDiffers" -}}
{{- $kinds := (first .).Files.Get "files/kinds.json" | fromJson -}}
{{- range $index, $path := get $kinds.judgedParts (last .) -}}
{{ if $index }} || {{ end }}(has(object.{{ $path }}) ? object.{{ $path }} : {}) != (has(oldObject.{{ $path }}) ? oldObject.{{ $path }} : {})
{{- end -}}
{{- end -}}

{{/* Two maps are equal but for some keys. Takes (list NEW OLD KEYS). */}}
{{- define "coredns-guard.cel.sameBut" -}}
{{- $new := index . 0 }}{{ $old := index . 1 }}{{ $keys := toJson (index . 2) -}}
{{ $new }}.all(key, key in {{ $keys }} || key in {{ $old }} && {{ $new }}[key] == {{ $old }}[key])
&& {{ $old }}.all(key, key in {{ $keys }} || key in {{ $new }})
{{- end -}}

{{/*
An update changes only how much the pods get, or where they run. That is how a CoreDNS that runs out of memory
or has no node is repaired, and the cause may well have taken the guard down too.
*/}}
{{- define "coredns-guard.cel.onlyTunes" -}}
{{- $free := list "containers" "resources" "tolerations" "nodeSelector" "affinity" "topologySpreadConstraints" "priorityClassName" -}}
{{- $new := "object.spec.template" }}{{ $old := "oldObject.spec.template" -}}
has({{ $new }}.metadata.labels) && has({{ $old }}.metadata.labels) && {{ $new }}.metadata.labels == {{ $old }}.metadata.labels
&& {{ include "coredns-guard.cel.sameBut" (list (print $new ".spec") (print $old ".spec") $free) }}
&& {{ $new }}.spec.containers.map(each, each.name) == {{ $old }}.spec.containers.map(each, each.name)
&& {{ $new }}.spec.containers.all(fresh, {{ $old }}.spec.containers.exists(stored,
  {{ include "coredns-guard.cel.sameBut" (list "fresh" "stored" (list "resources")) }}))
{{- end -}}

{{/* RKE2's Helm job uninstalls CoreDNS when a write of its own fails. */}}
{{- define "coredns-guard.cel.rke2Job" -}}
request.userInfo.username == {{ (include "coredns-guard.scope" . | fromJson).catalog.rke2JobUser | toJson }}
{{- end -}}

{{- define "coredns-guard.cel.exempt" -}}
{{- $exempt := .Values.policy.exempt | default dict -}}
{{- if or $exempt.users $exempt.groups -}}
request.userInfo.username in {{ $exempt.users | default list | toJson }}
|| has(request.userInfo.groups) && request.userInfo.groups.exists(group, group in {{ $exempt.groups | default list | toJson }})
{{- end -}}
{{- end -}}

{{- define "coredns-guard.cel.mayBreakGlass" -}}
{{- with (.Files.Get "files/kinds.json" | fromJson).breakGlass -}}
authorizer.group({{ toJson .group }}).resource({{ toJson .resource }}).check({{ toJson .verb }}).allowed()
{{- end -}}
{{- end -}}

{{/*
The verb alone is not enough: every wildcard role holds it. Nor is a reason that `kubectl rollout undo` copies
back, which it does under kubectl's bare name.
*/}}
{{- define "coredns-guard.cel.breakGlass" -}}
{{- if dig "breakGlass" true .Values.policy -}}
{{- $kinds := .Files.Get "files/kinds.json" | fromJson -}}
{{- $key := toJson $kinds.breakGlass.annotation -}}
object != null && has(object.metadata.annotations) && {{ $key }} in object.metadata.annotations
&& object.metadata.annotations[{{ $key }}].trim() != ''
&& !(request.operation == 'UPDATE' && has(oldObject.metadata.annotations) && {{ $key }} in oldObject.metadata.annotations
  && oldObject.metadata.annotations[{{ $key }}] == object.metadata.annotations[{{ $key }}])
&& !(request.kind.kind == 'Deployment' && request.operation == 'UPDATE' && has(object.metadata.managedFields)
  && object.metadata.managedFields.exists(entry, has(entry.manager) && entry.operation == 'Update'
    && entry.manager.matches({{ toJson $kinds.undoManager }})
    && has(entry.fieldsV1) && 'f:metadata' in entry.fieldsV1 && 'f:annotations' in entry.fieldsV1['f:metadata']
    && ('f:' + {{ $key }}) in entry.fieldsV1['f:metadata']['f:annotations']))
&& {{ include "coredns-guard.cel.mayBreakGlass" . }}
{{- end -}}
{{- end -}}

{{/*
kubeadm is the writer: this write stamped its managedFields entry. An upgrade must not stop halfway because
draining a node took the guard down. Anyone can claim a manager's name, so the verb is needed too.
*/}}
{{- define "coredns-guard.cel.kubeadm" -}}
object != null && oldObject != null && has(object.metadata.managedFields)
&& object.metadata.managedFields.exists(entry, has(entry.manager) && entry.manager == 'kubeadm' && has(entry.time)
  && !(has(oldObject.metadata.managedFields) && oldObject.metadata.managedFields.exists(old,
    has(old.manager) && old.manager == 'kubeadm' && has(old.time) && old.time >= entry.time)))
&& {{ include "coredns-guard.cel.mayBreakGlass" . }}
{{- end -}}

{{/* The condition that leaves a write to the webhook break-glass. */}}
{{- define "coredns-guard.notBreakGlass" -}}
{{- with include "coredns-guard.cel.breakGlass" . -}}
{{- include "coredns-guard.condition" (list "not-break-glass" (printf "!(%s)" .)) -}}
{{- end -}}
{{- end -}}

{{/* The other reasons, by name, for which a change may pass while the guard is down. As JSON. */}}
{{- define "coredns-guard.waivers" -}}
{{- $waivers := dict -}}
{{- range $name, $template := dict "exempt" "exempt" "kubeadm" "kubeadm" "rke2-job" "rke2Job" -}}
  {{- with include (printf "coredns-guard.cel.%s" $template) $ }}{{ $_ := set $waivers $name . }}{{ end -}}
{{- end -}}
{{- toJson $waivers -}}
{{- end -}}
