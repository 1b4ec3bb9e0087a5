import { corednsConfigMap } from '../../../../scripts/lab/objects.js';
import { ANY_VERSION, deployment, dnsService, judge } from '../../../support/engine.js';
import { lines } from '../../corefile/support.js';

export const KUBERNETES = 'kubernetes cluster.local in-addr.arpa ip6.arpa';
export const block = (key, ...plugins) => `${key} { ; ${plugins.flat().join(' ; ')} ; }`;
export const main = (...plugins) =>
  block('.:53', 'health', 'ready', ...plugins, KUBERNETES, 'forward . 192.0.2.1');

export const withPodIp = (version = '1.13.1') =>
  deployment(version, ({ container }) => {
    container.env = [
      { name: 'POD_IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } },
      { name: 'OTHER', valueFrom: { secretKeyRef: { name: 'other', key: 'address' } } },
    ];
  });

/** Writes a Corefile, given on one line, over one that works. */
export function write(corefile, { over = main(), files = {}, version, policy, live = [] } = {}) {
  return judge(corednsConfigMap({ Corefile: lines(corefile), ...files }), {
    policy: { ...ANY_VERSION, ...policy },
    live: [withPodIp(version), dnsService(), corednsConfigMap(lines(over)), ...live],
  });
}
