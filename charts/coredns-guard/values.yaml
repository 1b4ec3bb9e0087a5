# docs/chart-values.md describes every value.

# The policy file's content (docs/policy.md). The webhook rules and the RBAC follow it.
policy: {}

# No image is published: build one and push it to your registry (docs/install.md).
image:
  registry: ''
  repository: coredns-guard
  tag: ''
  digest: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2
logLevel: info
auditIntervalSeconds: 60
shutdownDelaySeconds: 10

audit:
  dnsQuery: true
  reports: true

port: 8443
opsPort: 8080
hostNetwork: false

webhook:
  failClosed: true
  timeoutSeconds: 5
  labels: {}
  annotations: {}

tls:
  # self-managed, cert-manager or secret (docs/certificates.md).
  source: self-managed
  issuerRef: {}
  secretName: ''
  caBundle: ''

rbac:
  readAnyConfigMap: true

# The cluster around CoreDNS. Each group has its own reads and its own webhook (docs/install.md).
surroundings:
  permissions: true
  placement: true
  networkPolicies: true

resources:
  requests:
    cpu: 50m
    memory: 128Mi
  limits:
    memory: 320Mi

# The guard may be scheduled wherever CoreDNS may, and is evicted as late.
priorityClassName: system-cluster-critical
tolerations:
  - { key: CriticalAddonsOnly, operator: Exists }
  - { key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule }
  - { key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule }
nodeSelector:
  kubernetes.io/os: linux
affinity: {}
spreadAcross: [kubernetes.io/hostname, topology.kubernetes.io/zone]
podDisruptionBudget:
  enabled: true

# No user id is set here: the image has one, and OpenShift assigns its own.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
podLabels: {}
podAnnotations: {}
extraEnv: []

networkPolicy:
  enabled: false
  webhookFrom: []
  metricsFrom: []
  apiServerPorts: [443, 6443, 8443, 16443]

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

prometheusRule:
  enabled: false
  labels: {}
  # Set it to where your on-call can read that page.
  runbookUrl: docs/runbooks.md

dashboard:
  enabled: false
  namespace: ''
  labels:
    grafana_dashboard: '1'
  annotations: {}

fullnameOverride: ''
