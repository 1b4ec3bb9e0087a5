apiVersion: v2
name: coredns-guard
description: An admission webhook that keeps a bad write to CoreDNS from breaking cluster DNS
type: application
version: 0.3.0
appVersion: 0.3.0
# The -0 admits vendors' versions such as v1.30.4-eks-a737599.
kubeVersion: '>=1.20.0-0'
keywords: [coredns, dns, admission-webhook, air-gap]
