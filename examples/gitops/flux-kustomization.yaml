# A Flux Kustomization for a folder that holds the CoreDNS manifests. See docs/gitops.md.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: coredns
  namespace: flux-system
spec:
  sourceRef:
    kind: GitRepository
    name: flux-system
  # Give CoreDNS a folder of its own: one denial holds back everything in a Kustomization.
  path: ./dns
  interval: 10m
  # A file that is dropped from Git by mistake should not take cluster DNS with it.
  prune: false
  # With force, Flux deletes an object that it cannot update and creates it anew. If the guard then denies the
  # new one, the cluster is left without it.
  force: false
  wait: true
  timeout: 5m
