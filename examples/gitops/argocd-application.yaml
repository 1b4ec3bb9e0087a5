# An Argo CD Application for a folder that holds the CoreDNS manifests. See docs/gitops.md.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: coredns
  namespace: argocd
  annotations:
    # Compares through a server-side dry run, and so through the guard. Without it, an image whose tag the
    # guard fills in is OutOfSync for ever, and the good half of a denied commit is applied.
    argocd.argoproj.io/compare-options: ServerSideDiff=true
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/cluster.git
    targetRevision: main
    path: dns
  destination:
    server: https://kubernetes.default.svc
    namespace: kube-system
  syncPolicy:
    # Do not add the sync options Force=true and Replace=true. Together they delete CoreDNS before the guard
    # sees its replacement.
    automated:
      selfHeal: true
