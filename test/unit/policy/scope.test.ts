import { describe, expect, it } from 'vitest';
import { corednsConfigMap, corefile } from '../../../scripts/lab/objects.js';
import { DISTRIBUTION_NAMES } from '../../../src/catalog/distributions.js';
import { deployment, DIGEST, expectVerdict, judge, named } from '../../support/engine.js';

const BROKEN = corednsConfigMap(corefile({ plugins: ['bogus'] }));
const other = (name, image, container = name) =>
  named(
    name,
    deployment(image, (parts) => (parts.container.name = container)),
  );
const unlabelled = ({ object }) => (object.spec.template.metadata.labels = { app: 'x' });

describe('what is guarded', () => {
  it('finds the CoreDNS container by name, then by image, then first', () => {
    const behind = (name, image) =>
      deployment(image, ({ pod, container }) => {
        container.name = name;
        pod.containers.unshift({ name: 'proxy', image: 'envoy:v1.13.1' });
      });
    expect(judge(behind('coredns', 'm.test/dns:v1.11.3')).denied).toEqual([]);
    expect(judge(behind('dns', 'm.test/coredns:v1.11.3')).denied).toEqual([]);
    expect(judge(behind('dns', 'm.test/dns:v1.11.3')).denied).toEqual(['version-match']);
  });

  it('guards another Deployment that carries the label, before or after the write', () => {
    const bad = (edit) => named('second', deployment('1.13.1', edit));
    expect(judge(bad()).denied).toEqual(['version-match']);
    expect(judge(bad(unlabelled)).denied).toEqual([]);
    expect(judge(bad(unlabelled), { live: [named('second', deployment('1.11.3'))] }).denied).toEqual([
      'version-match',
    ]);
  });

  it('holds kube-dns to the allowlist alone', () => {
    const kubeDns = other('kube-dns', 'registry.k8s.io/dns/k8s-dns-kube-dns:1.23.1', 'kubedns');
    expectVerdict(judge(kubeDns), {});
    expectVerdict(judge(kubeDns, { policy: { images: { allow: ['m.test'] } } }), {
      denied: ['image-allowlist'],
    });
  });

  it('follows the targets of the policy', () => {
    const policy = { targets: [{ namespace: 'dns', name: 'edge', configMaps: ['zones'] }] };
    expectVerdict(judge([deployment('1.13.1'), BROKEN], { policy }), {});
    expect(judge(named('edge', deployment('1.13.1', unlabelled), 'dns'), { policy }).denied).toEqual([
      'version-match',
    ]);
    expect(judge(named('zones', BROKEN, 'dns'), { policy }).denied).toEqual(['corefile-syntax']);
  });
});

describe('distributions', () => {
  const STOCK = [
    ['kubeadm', '1.34.3', 'coredns', 'registry.k8s.io/coredns/coredns:v1.12.1'],
    ['kubespray', '1.35.1', 'coredns-secondary', 'registry.k8s.io/coredns/coredns:v1.12.4'],
    [
      'eks',
      '1.33.2',
      'coredns',
      '111122223333.dkr.ecr.eu-west-1.amazonaws.com/eks/coredns:v1.13.2-eksbuild.19',
    ],
    ['aks', '1.31.1', 'coredns', 'mcr.microsoft.com/oss/kubernetes/coredns:v1.9.4-hotfix.20240704'],
    ['k3s', '1.31.0', 'coredns', 'rancher/mirrored-coredns-coredns:1.10.1'],
    ['rke2', '1.33.9', 'rke2-coredns-rke2-coredns', 'rancher/hardened-coredns:v1.14.6-build20260722'],
    ['k0s', '1.35.2', 'coredns', 'quay.io/k0sproject/coredns:1.14.2-0'],
    ['talos', '1.31.4', 'coredns', 'registry.k8s.io/coredns/coredns:v1.14.6'],
    ['kops', '1.33.0', 'coredns', `registry.k8s.io/coredns/coredns:v1.11.4@${DIGEST}`],
    ['microk8s', '1.32.3', 'coredns', 'coredns/coredns:1.10.1'],
    ['helm', '1.36.0', 'coredns', 'coredns/coredns:1.13.1'],
    ['eks-distro', '1.32.3', 'coredns', 'public.ecr.aws/eks-distro/coredns/coredns:v1.12.4-eks-1-32-28'],
    ['gardener', '1.32.3', 'coredns', 'registry.k8s.io/coredns/coredns:v1.14.7'],
    ['canonical', '1.32.3', 'coredns', 'ghcr.io/canonical/coredns:1.12.4-ck0'],
    ['vcluster', '1.35.1', 'coredns', 'coredns/coredns:1.14.1'],
    ['alibaba', '1.28.3', 'coredns', 'registry.cn-hangzhou.aliyuncs.com/acs/coredns:v1.12.1.2'],
    ['oke', '1.32.1', 'coredns', `m.test/oke/oke-public-coredns@${DIGEST}`],
    ['iks', '1.28.2', 'coredns', 'm.test/armada-master/coredns:1.11.1'],
    ['gke', '1.36.1', 'coredns', 'gke.gcr.io/coredns:v1.13.1-gke.1'],
    ['doks', '1.33.1', 'coredns', 'coredns/coredns:1.12.1'],
  ];

  it('has a stock case for each', () => {
    expect(STOCK.map(([name]) => name).sort()).toEqual([...DISTRIBUTION_NAMES].sort());
  });

  it.each(STOCK)('%s admits its own objects, and guards them', (distribution, kubernetes, name, image) => {
    const mounted = distribution === 'rke2' ? name : 'coredns';
    const workload = (used) =>
      named(
        name,
        deployment(used, ({ pod }) => (pod.volumes[0].configMap.name = mounted)),
      );
    const options = { kubernetes, policy: { distribution } };
    expectVerdict(judge([workload(image), named(mounted, corednsConfigMap())], options), {});
    expect(judge([workload('1.8.4'), named(mounted, BROKEN)], options).denied).toEqual([
      'version-match',
      'corefile-syntax',
    ]);
  });

  it.each(DISTRIBUTION_NAMES)('%s ignores the look-alikes', (distribution) => {
    const lookAlikes = [
      other('coredns-autoscaler', 'registry.k8s.io/cpa/cluster-proportional-autoscaler:v1.9.0', 'autoscaler'),
      other(
        'rke2-coredns-rke2-coredns-autoscaler',
        'rancher/hardened-cluster-autoscaler:v1.9.0',
        'autoscaler',
      ),
      other('nodelocaldns', 'registry.k8s.io/dns/k8s-dns-node-cache:1.25.0', 'node-cache'),
      named('coredns-autoscaler', BROKEN),
      named('coredns', BROKEN, 'default'),
    ];
    expectVerdict(judge(lookAlikes, { policy: { distribution, images: { allow: ['m.test'] } } }), {});
  });
});
