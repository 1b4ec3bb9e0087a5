# A Flux HelmRelease for CoreDNS's own chart. See docs/gitops.md.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: dns
  namespace: kube-system
spec:
  interval: 10m
  chart:
    spec:
      chart: coredns
      version: 1.46.2
      sourceRef: { kind: HelmRepository, name: coredns, namespace: flux-system }
  upgrade:
    # A denial fails the upgrade. With "strategy: uninstall", Flux would then remove CoreDNS.
    remediation: { strategy: rollback, remediateLastFailure: true }
  values:
    replicaCount: 2
