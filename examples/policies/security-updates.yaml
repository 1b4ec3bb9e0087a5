# Take CoreDNS releases ahead of kubeadm, and let only this file choose the default.
version:
  match: newer
  pin: v1.14.7
  honorKubeadmConfig: false
