apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "coredns-guard.metadata" . | nindent 2 }}
