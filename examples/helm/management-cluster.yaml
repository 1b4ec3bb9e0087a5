# Also guards the CoreDNS settings of the control planes that this cluster manages.
policy:
  controlPlanes:
    kamaji: true
    clusterApi: true
