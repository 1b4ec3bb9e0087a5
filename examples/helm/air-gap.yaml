# Every image comes from one mirror, and nothing else may run in the CoreDNS pod.
image:
  registry: registry.example.com
  repository: k8s/coredns-guard
imagePullSecrets:
  - name: mirror
policy:
  images:
    allow: [registry.example.com/k8s/]
    defaultRepository: registry.example.com/k8s/coredns
