# Nodes pull only from a mirror, which holds exactly these two images.
images:
  allow:
    - registry.example.com/k8s/coredns:v1.11.3
    - registry.example.com/k8s/coredns:v1.12.1
  defaultRepository: registry.example.com/k8s/coredns
