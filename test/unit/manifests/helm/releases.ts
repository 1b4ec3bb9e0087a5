import { yamlOf } from '../../check/support.js';

export const object = (apiVersion, kind, spec, name = 'coredns') => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'kube-system' },
  spec,
});

/** Chart 1.39.1 installs CoreDNS 1.12.0. */
export const flux = (values, chart = {}, rest = {}) =>
  yamlOf(
    object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', {
      chart: { spec: { chart: 'coredns', version: '1.39.1', ...chart } },
      values,
      ...rest,
    }),
  );

export const rke2 = (values, rest = {}) =>
  yamlOf(
    object(
      'helm.cattle.io/v1',
      'HelmChartConfig',
      { valuesContent: yamlOf(values), ...rest },
      'rke2-coredns',
    ),
  );

export const servers = (fields = {}, ...more) => [
  {
    zones: [{ zone: '.', scheme: 'dns://', use_tcp: true }],
    port: 53,
    plugins: [
      ...['errors', 'health', 'ready', 'loop', 'reload'].map((name) => ({ name })),
      {
        name: 'kubernetes',
        parameters: 'cluster.local in-addr.arpa ip6.arpa',
        configBlock: 'fallthrough in-addr.arpa ip6.arpa',
      },
      { name: 'forward', parameters: '. /etc/resolv.conf' },
      ...more,
    ],
    ...fields,
  },
];

export const denials = ({ findings }) =>
  findings.filter(({ severity }) => severity === 'deny').map(({ rule }) => rule);
