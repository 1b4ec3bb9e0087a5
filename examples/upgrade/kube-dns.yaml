apiVersion: v1
kind: ConfigMap
metadata:
  name: kube-dns
  namespace: kube-system
data:
  stubDomains: |
    {"corp.example": ["192.0.2.53", "192.0.2.54:5353"]}
  upstreamNameservers: |
    ["198.51.100.53", "2001:db8::53"]
