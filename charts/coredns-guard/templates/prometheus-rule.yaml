{{- if .Values.prometheusRule.enabled -}}
{{- $job := printf "job=%q" (include "coredns-guard.fullname" .) -}}
{{- /* The default is here too, for `helm upgrade --reuse-values`. */ -}}
{{- $runbooks := .Values.prometheusRule.runbookUrl | default "docs/runbooks.md" -}}
{{- $failedOpen := `apiserver_admission_webhook_fail_open_count{name=~".+[.]coredns-guard[.]io"}` -}}
{{- $failedClosed := `apiserver_admission_webhook_rejection_count{name=~".+[.]coredns-guard[.]io", error_type="calling_webhook_error"}` -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "coredns-guard.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "coredns-guard.labels" . | fromYaml) .Values.prometheusRule.labels | toYaml | nindent 4 }}
spec:
  groups:
    - name: coredns-guard
      rules:
        - alert: CorednsOutage
          expr: max(coredns_guard_findings{ {{- $job -}} , severity="deny", rule="dns-outage"}) > 0
          for: 1m
          labels: { severity: critical }
          annotations:
            summary: Cluster DNS is down.
            description: Run coredns-guard status, or read the guard's Outage Event. Both name the likely cause.
            runbook_url: {{ printf "%s#corednsoutage" $runbooks | quote }}
        - alert: CorednsWasDown
          expr: >-
            sum(increase(coredns_guard_outages_total{ {{- $job -}} }[10m])) > 0
            unless max(coredns_guard_findings{ {{- $job -}} , severity="deny", rule="dns-outage"}) > 0
          labels: { severity: warning }
          annotations:
            summary: Cluster DNS was down in the last ten minutes.
            description: It answers again. The guard's Outage Event names the likely cause.
            runbook_url: {{ printf "%s#corednswasdown" $runbooks | quote }}
        - alert: CorednsReloadRefused
          expr: max(coredns_guard_findings{ {{- $job -}} , severity="deny", rule="refused-reload"}) > 0
          for: 1m
          labels: { severity: critical }
          annotations:
            summary: CoreDNS refused its Corefile, and DNS will end when its pods restart.
            description: Do not restart them. Run coredns-guard status, or coredns-guard restore.
            runbook_url: {{ printf "%s#corednsreloadrefused" $runbooks | quote }}
        - alert: CorednsRolloutStuck
          expr: max(coredns_guard_findings{ {{- $job -}} , severity="deny", rule="stuck-rollout"}) > 0
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: A rollout of CoreDNS is stuck.
            description: Old pods still answer. Run coredns-guard status, or coredns-guard restore.
            runbook_url: {{ printf "%s#corednsrolloutstuck" $runbooks | quote }}
        - alert: CorednsUpstreamDead
          expr: max(coredns_guard_findings{ {{- $job -}} , severity="deny", rule="dead-upstream"}) > 0
          for: 2m
          labels: { severity: critical }
          annotations:
            summary: A name in dns.expect gets no answer.
            description: Service names still resolve. Run coredns-guard status to see which name fails.
            runbook_url: {{ printf "%s#corednsupstreamdead" $runbooks | quote }}
        - alert: CorednsWouldNotRecover
          expr: >-
            max(coredns_guard_dns_would_recover{ {{- $job -}} }) == 0
            unless max(coredns_guard_findings{ {{- $job -}} , severity="deny", rule="dns-outage"}) > 0
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: DNS would not come back if its pods restarted.
            description: Do not restart them, or drain their nodes. Run coredns-guard status.
            runbook_url: {{ printf "%s#corednswouldnotrecover" $runbooks | quote }}
        - alert: CorednsGuardDown
          expr: absent(up{ {{- $job -}} } == 1)
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: No coredns-guard replica answers.
            description: Changes to CoreDNS are {{ if include "coredns-guard.failsClosed" . }}refused{{ else }}not checked{{ end }}. Look at the pods in {{ .Release.Namespace }}.
            runbook_url: {{ printf "%s#corednsguarddown" $runbooks | quote }}
        - alert: CorednsGuardUnreachable
          expr: >-
            sum(increase({{ $failedOpen }}[10m])) > 0 or sum(increase({{ $failedClosed }}[10m])) > 0
            {{- /* The API server makes each series at its first failure, in which increase() sees no rise. A series is
            not new just because Prometheus is. */}}
            {{- range list $failedOpen $failedClosed }}
            or sum(({{ . }} unless {{ . }} offset 10m) and on (job, instance) up offset 10m == 1) > 0
            {{- end }}
          labels: { severity: warning }
          annotations:
            summary: The API server failed to call coredns-guard.
            description: If the pods are Ready, check the firewall between the control plane and port {{ int .Values.port }}.
            runbook_url: {{ printf "%s#corednsguardunreachable" $runbooks | quote }}
        - alert: CorednsOutOfPolicy
          expr: max by (rule) (coredns_guard_findings{ {{- $job -}} , severity="deny", rule!~"dns-outage|refused-reload|stuck-rollout|dead-upstream"}) > 0
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: The live CoreDNS breaks the rule {{ "{{ $labels.rule }}" }}.
            description: A cluster upgrade or a write that bypassed the guard left it so. Run coredns-guard status.
            runbook_url: {{ printf "%s#corednsoutofpolicy" $runbooks | quote }}
        - alert: CorednsGuardPolicyRefused
          expr: min(coredns_guard_policy_last_reload_successful{ {{- $job -}} }) == 0
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: The policy of coredns-guard does not load.
            description: The last good one stays in force. The PolicyRefused Event in {{ .Release.Namespace }} names the fault.
            runbook_url: {{ printf "%s#corednsguardpolicyrefused" $runbooks | quote }}
        - alert: CorednsGuardErrors
          expr: sum(increase(coredns_guard_admission_reviews_total{ {{- $job -}} , decision="error"}[10m])) > 0
          labels: { severity: warning }
          annotations:
            summary: coredns-guard failed to judge a write.
            description: The webhook's failure policy decided instead. The log names the cause.
            runbook_url: {{ printf "%s#corednsguarderrors" $runbooks | quote }}
        - alert: CorednsGuardSlow
          expr: histogram_quantile(0.99, sum by (le) (rate(coredns_guard_admission_duration_seconds_bucket{ {{- $job -}} }[10m]))) > 1
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: coredns-guard takes over a second to answer.
            description: The API server gives up after {{ int .Values.webhook.timeoutSeconds }} s.
            runbook_url: {{ printf "%s#corednsguardslow" $runbooks | quote }}
        - alert: CorednsGuardSnapshotStale
          expr: max(coredns_guard_snapshot_age_seconds{ {{- $job -}} }) > 600
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: coredns-guard cannot read the cluster.
            description: It judges writes against old data. The log names the call that fails.
            runbook_url: {{ printf "%s#corednsguardsnapshotstale" $runbooks | quote }}
        - alert: CorednsGuardCertificateExpiring
          expr: min(coredns_guard_certificate_expiry_timestamp_seconds{ {{- $job -}} } > 0) - time() < 7 * 86400
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: The certificate of coredns-guard expires within a week.
            description: It should have been renewed by now. See the log, or the issuer of the certificate.
            runbook_url: {{ printf "%s#corednsguardcertificateexpiring" $runbooks | quote }}
{{- end }}
