import { describe, expect, it } from 'vitest';
import { corednsConfigMap, corefile } from '../../../../scripts/lab/objects.js';
import { named } from '../../../support/engine.js';
import {
  clusterWith,
  coredns,
  deleting,
  messagesOf,
  node,
  serving,
  taint,
  writing,
} from '../../../support/surroundings.js';

const said = (write, ...live) => messagesOf('lost-settings', writing(write, clusterWith(...live)));
const one = (text) => [expect.stringContaining(text)];

const STOCK = corefile();
const stub = (zone) => `${zone} {\n forward . 192.0.2.1\n}\n`;
const adding = (...plugins) => corefile({ plugins });
const REWRITE = 'rewrite name old.example.com new.example.com';
const upstream = (address) => STOCK.replace('/etc/resolv.conf', address);

describe('the Corefile', () => {
  const change = (from, to) => said(corednsConfigMap(to), corednsConfigMap(from));

  it.each([
    [upstream('192.0.2.1'), STOCK, 'returns to a stock Corefile, and takes away the upstream "192.0.2.1"'],
    [
      adding(REWRITE, 'hosts {', '192.0.2.1 a.test', 'fallthrough', '}'),
      STOCK,
      '"rewrite" and the host entries',
    ],
    [corefile({ forward: ['force_tcp'] }), STOCK, '"force_tcp" in forward'],
    [
      STOCK + stub('a.test') + stub('b.test'),
      STOCK + stub('a.test'),
      'This change takes away the zone "b.test"',
    ],
    [STOCK.replace('forward', 'forward a.test 192.0.2.1\nforward'), adding(REWRITE), 'the zone "a.test"'],
    [STOCK + [...'abcdefg'].map((each) => stub(`${each}.test`)).join(''), STOCK, '"e.test" and more'],
  ])('loses something in case %#', (from, to, text) => expect(change(from, to)).toEqual(one(text)));

  it.each([
    ['logging is switched off', adding('log', 'debug'), STOCK],
    [
      'one stock file follows another',
      corefile({ forward: ['max_concurrent 1000'] }),
      STOCK.replace('cache 30', 'cache 5'),
    ],
    ['an upstream is replaced', upstream('192.0.2.1'), upstream('192.0.2.2')],
    ['one addition of two goes', adding(REWRITE, 'minimal'), adding(REWRITE)],
    ['a parent zone takes over', STOCK + stub('a.corp.test'), STOCK + stub('corp.test')],
    [
      'a zone moves into the main block',
      STOCK + stub('a.test'),
      STOCK.replace('forward', 'forward a.test 192.0.2.1\nforward'),
    ],
    ['the old one could not start', adding('rewrit name a b') + stub('a.test'), STOCK],
    ['the old one resolved no Service', adding('hosts {', '192.0.2.1 a.test', '}'), STOCK],
    ['the old one looped', upstream('127.0.0.1'), STOCK],
  ])('loses nothing where %s', (_, from, to) => expect(change(from, to)).toEqual([]));

  describe('with coredns-custom', () => {
    const workload = serving();
    const { containers, volumes } = workload.spec.template.spec;
    volumes.push({ name: 'custom', configMap: { name: 'coredns-custom', optional: true } });
    containers[0].volumeMounts.push({ name: 'custom', mountPath: '/etc/coredns/custom' });
    const main = (...lines) =>
      corednsConfigMap(`${adding('import custom/*.override', ...lines)}import custom/*.server\n`);
    const custom = (data) => named('coredns-custom', corednsConfigMap(data));
    const filled = custom({ 'a.server': stub('a.test'), 'a.override': REWRITE });

    it('reports what an emptied, deleted or forgotten one held', () => {
      const lost = one('the zone "a.test" and "rewrite"');
      expect(said(custom({}), workload, main(), filled)).toEqual(lost);
      expect(said(corednsConfigMap(), workload, main(), filled)).toEqual(lost);
      expect(said(main(), workload, corednsConfigMap(main().data.Corefile + stub('b.test')))).toHaveLength(1);
      expect(messagesOf('lost-settings', deleting(filled, clusterWith(workload, main(), filled)))).toEqual(
        lost,
      );
    });

    it('lets an addition move there', () => {
      expect(said([main(), filled], workload, main(REWRITE))).toEqual([]);
    });

    it('says nothing while it cannot be read', () => {
      const view = { unread: new Map([['ConfigMap/kube-system/coredns-custom', 'refused']]) };
      const result = writing(main(), clusterWith(workload, main(REWRITE)), { view });
      expect(messagesOf('lost-settings', result)).toEqual([]);
    });

    it('names it as the place that lasts on k3s', () => {
      const result = writing(main(), clusterWith(workload, main(REWRITE)), { kubernetes: '1.32.3+k3s1' });
      expect(messagesOf('lost-settings', result)).toEqual(one('in the ConfigMap coredns-custom'));
    });
  });
});

describe('the workload', () => {
  const memory = (limit) => ({ resources: { limits: { memory: limit } } });
  const replicas = (count) => ({ spec: { replicas: count } });
  const TOLERANT = { tolerations: [{ key: 'infra', operator: 'Exists' }] };
  const change = (from, to, ...live) => said(coredns(to), serving(coredns(from)), ...live);

  it.each([
    [memory('2Gi'), memory('170Mi'), 'falls from 2Gi to 170Mi'],
    [replicas(5), replicas(2), 'fall from 5 to 2'],
    [TOLERANT, {}, 'no longer tolerate infra:NoSchedule, which takes away 1 of the 2 nodes'],
  ])('loses something in case %#', (from, to, text) =>
    expect(change(from, to, node('b', taint('infra')))).toEqual(one(text)),
  );

  it.each([
    [memory('340Mi'), memory('170Mi')],
    [memory('2Gi'), memory(undefined)],
    [memory(undefined), memory('170Mi')],
    [replicas(4), replicas(2)],
    [replicas(12), replicas(undefined)],
    [replicas(12), replicas(0)],
    [{ tolerations: [{ key: 'unused', operator: 'Exists' }] }, {}],
    [TOLERANT, { tolerations: [{ operator: 'Exists' }] }],
    [TOLERANT, { nodeSelector: { 'kubernetes.io/hostname': 'a' } }],
  ])('loses nothing in case %#', (from, to) =>
    expect(change(from, to, node('b', taint('infra')))).toEqual([]),
  );
});
