# Give every tenant the CoreDNS of its own Kubernetes.
controlPlanes:
  kamaji: true
  clusterApi: true
