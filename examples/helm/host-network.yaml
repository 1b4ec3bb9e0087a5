# For a control plane that cannot reach pod addresses, such as EKS with an overlay network.
hostNetwork: true
port: 10260
opsPort: 10261
