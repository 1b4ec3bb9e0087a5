import { corednsConfigMap } from '../../../scripts/lab/objects.js';

export function kubeDns(data: Record<string, string>, domain = 'cluster.local.') {
  const labels = () => ({ 'k8s-app': 'kube-dns' });
  const metadata = () => ({ name: 'kube-dns', namespace: 'kube-system' });
  const container = {
    name: 'kubedns',
    image: 'k8s.gcr.io/k8s-dns-kube-dns:1.14.13',
    args: [`--domain=${domain}`],
  };
  const template = { metadata: { labels: labels() }, spec: { containers: [container] } };
  return [
    { ...corednsConfigMap(data), metadata: metadata() },
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: metadata(),
      spec: { selector: { matchLabels: labels() }, template },
    },
  ];
}
