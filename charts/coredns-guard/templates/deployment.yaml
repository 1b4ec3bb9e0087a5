{{- include "coredns-guard.checkValues" . -}}
{{- $fullname := include "coredns-guard.fullname" . -}}
{{- $selfManaged := eq .Values.tls.source "self-managed" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "coredns-guard.metadata" . | nindent 2 }}
spec:
  replicas: {{ int .Values.replicas }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      {{- if .Values.hostNetwork }}
      # A node has room for one replica, so a surge would wait for a spare node that may not exist.
      maxUnavailable: 1
      maxSurge: 0
      {{- else }}
      maxUnavailable: 0
      maxSurge: 1
      {{- end }}
  selector:
    matchLabels:
      {{- include "coredns-guard.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "coredns-guard.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $fullname }}
      # The node's resolver: the guard must start while cluster DNS is down.
      dnsPolicy: Default
      enableServiceLinks: false
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      terminationGracePeriodSeconds: {{ add .Values.shutdownDelaySeconds 20 }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- range $field, $value := dict "securityContext" .Values.podSecurityContext "imagePullSecrets" .Values.imagePullSecrets "tolerations" .Values.tolerations "nodeSelector" .Values.nodeSelector "affinity" .Values.affinity }}
      {{- with $value }}
      {{ $field }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- with .Values.spreadAcross }}
      topologySpreadConstraints:
        {{- range . }}
        - topologyKey: {{ quote . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "coredns-guard.selectorLabels" $ | nindent 14 }}
          {{- if include "coredns-guard.since" (list $ "1.27") }}
          matchLabelKeys: [pod-template-hash]
          {{- end }}
        {{- end }}
      {{- end }}
      containers:
        - name: guard
          image: {{ include "coredns-guard.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --policy=/etc/coredns-guard/policy/policy.yaml
            - --port={{ int .Values.port }}
            - --ops-port={{ int .Values.opsPort }}
            - --shutdown-delay={{ int .Values.shutdownDelaySeconds }}
            - --audit-interval={{ int .Values.auditIntervalSeconds }}
            {{- if include "coredns-guard.queriesDns" . }}
            - --dns-query
            {{- end }}
            {{- if include "coredns-guard.publishesReports" . }}
            - --report={{ $fullname }}
            {{- end }}
            {{- with include "coredns-guard.skippedGroups" . }}
            - --skip-surroundings={{ . }}
            {{- end }}
            - --log-level={{ .Values.logLevel }}
            - --namespace={{ .Release.Namespace }}
            - --service={{ $fullname }}
            - --policy-config-map={{ $fullname }}
            - --webhook-configuration={{ $fullname }}
            {{- if $selfManaged }}
            - --ca-secret={{ include "coredns-guard.caSecret" . }}
            {{- else }}
            - --tls-cert=/etc/coredns-guard/tls/tls.crt
            - --tls-key=/etc/coredns-guard/tls/tls.key
            {{- end }}
          {{- with .Values.extraEnv }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - { name: webhook, containerPort: {{ int .Values.port }}, protocol: TCP }
            - { name: ops, containerPort: {{ int .Values.opsPort }}, protocol: TCP }
          readinessProbe:
            httpGet: { path: /readyz, port: ops }
            periodSeconds: 2
            timeoutSeconds: 3
            failureThreshold: 5
          livenessProbe:
            httpGet: { path: /healthz, port: ops }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          # A bad policy stops the start with one line, which `kubectl describe pod` then shows.
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - { name: policy, mountPath: /etc/coredns-guard/policy, readOnly: true }
            {{- if not $selfManaged }}
            - { name: tls, mountPath: /etc/coredns-guard/tls, readOnly: true }
            {{- end }}
      volumes:
        - name: policy
          configMap:
            name: {{ $fullname }}
        {{- if not $selfManaged }}
        - name: tls
          secret:
            secretName: {{ include "coredns-guard.servingSecret" . | quote }}
        {{- end }}
