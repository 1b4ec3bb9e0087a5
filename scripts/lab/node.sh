#!/bin/bash
# A one-node Kubernetes cluster in namespaces of its own, with no way out. node.ts starts it, as root:
#   unshare --net --mount --pid --ipc --uts --fork --kill-child --mount-proc node.sh DIR
# It runs until it is killed, and all that it started ends with it. DIR holds kubeconfig, tokens.csv, sa.key and
# hosts, and gets the logs. The addresses are from the ranges that RFC 5737 keeps for documentation.
set -euo pipefail
[ $$ = 1 ] || { echo 'node.sh changes mounts and routes: run it only in new namespaces.' >&2; exit 1; }
dir=$1
cd "$dir"

mount --make-rprivate /
for path in /run /var/lib/kubelet /var/lib/cni /var/log; do
  mkdir -p $path
  mount -t tmpfs tmpfs $path
done
# The kubelet would rewrite these host-wide settings. Show it private copies that already hold what it wants.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  copy=/run/$(basename "${setting%=*}")
  echo "${setting#*=}" >"$copy"
  mount --bind "$copy" "/proc/sys/${setting%=*}"
done
mount --make-rshared /

ip link set lo up
# A fixed address: a bridge otherwise borrows a pod's, and the other pods lose their gateway when it changes.
ip link add cni0 address 02:00:00:00:00:01 type bridge
ip addr add 192.0.2.1/24 dev cni0
ip link set cni0 up
ip route add default dev cni0

mkdir -p cni
cat >cni/10.conflist <<END
{"cniVersion": "0.4.0", "name": "lab", "plugins": [{
  "type": "bridge", "bridge": "cni0", "isGateway": true, "hairpinMode": true,
  "ipam": {"type": "host-local", "subnet": "192.0.2.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}
END
cat >containerd.toml <<END
version = 2
root = "$dir/containerd"
[plugins."io.containerd.internal.v1.opt"]
  path = "$dir/opt"
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "registry.k8s.io/pause:3.6"
  restrict_oom_score_adj = true
  disable_apparmor = true
  disable_hugetlb_controller = true
  [plugins."io.containerd.grpc.v1.cri".cni]
    bin_dir = "/usr/lib/cni"
    conf_dir = "$dir/cni"
END
cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
failCgroupV1: false
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
clusterDNS: [198.51.100.10]
clusterDomain: cluster.local
resolvConf: $dir/resolv.conf
volumePluginDir: $dir/volume-plugins
evictionHard: {memory.available: 10Mi}
imageGCHighThresholdPercent: 100
# A changed ConfigMap then reaches a pod in seconds, not in a minute.
syncFrequency: 3s
END
echo 'nameserver 192.0.2.254' >resolv.conf
# The resolver outside the cluster.
ip addr add 192.0.2.254/32 dev lo
printf '. {\n bind 192.0.2.254\n hosts hosts\n}\n' >Corefile

coredns >resolver.log 2>&1 &
containerd -c containerd.toml >containerd.log 2>&1 &
etcd --data-dir etcd --unsafe-no-fsync >etcd.log 2>&1 &
kube-apiserver --etcd-servers=http://127.0.0.1:2379 --cert-dir=certs --advertise-address=192.0.2.1 \
  --service-cluster-ip-range=198.51.100.0/24 --service-account-key-file=sa.key \
  --service-account-signing-key-file=sa.key --service-account-issuer=https://kubernetes.default.svc \
  --token-auth-file=tokens.csv --authorization-mode=RBAC --kubelet-preferred-address-types=InternalIP \
  >apiserver.log 2>&1 &
until kubectl --kubeconfig kubeconfig get --raw /readyz >/dev/null 2>&1; do
  [ $SECONDS -lt 120 ] || { echo 'The API server did not start:' >&2; tail -n 20 apiserver.log >&2; exit 1; }
  sleep 0.5
done

kube-controller-manager --kubeconfig kubeconfig --leader-elect=false --secure-port=0 \
  --service-account-private-key-file sa.key --root-ca-file certs/apiserver.crt >controller-manager.log 2>&1 &
kube-scheduler --kubeconfig kubeconfig --leader-elect=false --secure-port=0 >scheduler.log 2>&1 &
kubelet --config kubelet.yaml --kubeconfig kubeconfig --hostname-override lab --node-ip 192.0.2.1 >kubelet.log 2>&1 &
# Unless it masquerades, a pod reaches another through a Service only where the kernel has br_netfilter.
kube-proxy --kubeconfig kubeconfig --hostname-override lab --masquerade-all --conntrack-max-per-core=0 \
  --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0 >proxy.log 2>&1 &
# A socket file crosses network namespaces, so the tests can call the API without starting a program each time.
kubectl --kubeconfig kubeconfig proxy --unix-socket api.sock >api-socket.log 2>&1 &
wait
