apiVersion: v1
kind: Service
metadata:
  {{- include "coredns-guard.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "coredns-guard.selectorLabels" . | nindent 4 }}
  ports:
    - { name: webhook, port: 443, targetPort: webhook, protocol: TCP }
    - { name: ops, port: 8080, targetPort: ops, protocol: TCP }
