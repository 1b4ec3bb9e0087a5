import { describe, expect, it } from 'vitest';
import { corednsConfigMap, corefile } from '../../../../scripts/lab/objects.js';
import { evaluate } from '../../../../src/policy/evaluate.js';
import {
  decoded,
  deployment,
  dnsService,
  expectVerdict,
  judge,
  settingsOf,
  viewOf,
} from '../../../support/engine.js';
import {
  both,
  calicoGlobal,
  cilium,
  egress,
  inNamespace as namespace,
  kubeletAsking,
  namespaceOf,
  networkPolicy,
  nodeLocalOn,
} from '../../../support/network-policies.js';

const policyOf = (spec, name = 'one') => networkPolicy(spec, name, 'kube-system');
const ingress = (...rules) => ({ ingress: rules });
const API = { ports: [{ port: 6443 }] };

/** What no policy lets through, in the messages' first words. */
function gaps(specs, others = [deployment('1.11.3'), corednsConfigMap()]) {
  const policies = specs.map((spec, index) => (spec.kind ? spec : policyOf(spec, `policy-${index}`)));
  return judge([...policies, ...others])
    .findings.filter(({ message }) => message.includes("kube-system/coredns's pods"))
    .map(({ message }) => /no policy lets ([^,]*)/.exec(message)[1]);
}

const NO_UDP = 'UDP 53 in from other namespaces';
const NO_API = 'them reach the API server';
const NO_UPSTREAM = 'them reach the resolvers in /etc/resolv.conf';

describe('policies', () => {
  it.each([
    ['deny all', [{ policyTypes: ['Ingress', 'Egress'] }], [NO_UDP, NO_API, NO_UPSTREAM]],
    ['add up', [{}, ingress({ ports: both(53) })], []],
    [
      'select other pods',
      [{ podSelector: { matchExpressions: [{ key: 'k8s-app', operator: 'NotIn', values: ['kube-dns'] }] } }],
      [],
    ],
    ['leave the protocol at TCP', [ingress({ ports: [{ port: 53 }] })], [NO_UDP]],
    [
      'forget TCP',
      [ingress({ ports: [{ port: 53, protocol: 'UDP' }] })],
      ['TCP 53 in from other namespaces'],
    ],
    ['name the ports', [ingress({ ports: [{ port: 'dns', protocol: 'UDP' }, { port: 'dns-tcp' }] })], []],
    ['give a range', [ingress({ ports: both(1).map((port) => ({ ...port, endPort: 99 })) })], []],
    [
      'admit their own namespace',
      [ingress({ from: [{ podSelector: {} }, namespace('kube-system')] })],
      [NO_UDP],
    ],
    ['admit every namespace', [ingress({ from: [{ namespaceSelector: {} }] })], []],
    ['admit a network', [ingress({ from: [{ ipBlock: { cidr: '10.0.0.0/8' } }] })], []],
    ['admit only monitoring', [ingress({ from: [namespace('monitoring')] })], ['UDP 53 in from all pods']],
    ['choose the clients of DNS', [ingress({ from: [namespace('shop')], ports: both(53) })], []],
    ['let out what is needed', [egress(API, { ports: both(53) })], []],
    ['let out only DNS', [egress({ ports: both(53) })], [NO_API]],
    ['let out only to pods', [egress({ to: [{ namespaceSelector: {} }] })], [NO_API, NO_UPSTREAM]],
  ])('that %s', (_name, specs, expected) => {
    expect(gaps(specs)).toEqual(expected);
  });

  it("see the Service's target port", () => {
    const service = dnsService();
    service.spec.ports = both(53).map((port) => ({ ...port, targetPort: 1053 }));
    const others = [deployment('1.11.3'), corednsConfigMap(corefile().replace(':53', ':1053')), service];
    expect(gaps([ingress({ ports: both(53) })], others)).toEqual(['UDP 1053 in from other namespaces']);
    expect(gaps([ingress({ ports: both(1053) })], others)).toEqual([]);
  });

  it("are held against an upstream's address", () => {
    const others = [
      deployment('1.11.3'),
      corednsConfigMap(corefile().replace('/etc/resolv.conf', '192.0.2.1')),
    ];
    const to = (except) => [egress(API, { to: [{ ipBlock: { cidr: '0.0.0.0/0', except } }] })];
    expect(gaps(to(['192.0.2.0/24']), others)).toEqual(['them reach 192.0.2.1:53']);
    expect(gaps(to(['10.0.0.0/8']), others)).toEqual([]);
  });

  it("must let NodeLocal DNSCache in from the nodes' network, as the advice does", () => {
    const nodeLocal = [...nodeLocalOn(['169.254.20.10'], '198.51.100.10'), kubeletAsking('169.254.20.10')];
    const others = [deployment('1.11.3'), corednsConfigMap(), dnsService(), ...nodeLocal];
    const from = (...peers) => gaps([ingress({ from: peers, ports: both(53) })], others);
    expect(from({ namespaceSelector: {} })).toEqual(["TCP 53 in from other nodes' own addresses"]);
    expect(from({ ipBlock: { cidr: '192.0.2.11/32' } })).toEqual([]);
    expect(from()).toEqual([]);
    expect(judge([policyOf({}), ...others.slice(0, 3)]).text).toContain('in a rule with no "from"');
  });

  it('that choose their clients are told which namespaces they leave out', () => {
    const others = [
      deployment('1.11.3'),
      corednsConfigMap(),
      namespaceOf('shop'),
      namespaceOf('kube-public'),
    ];
    const chosen = [ingress({ from: [namespace('shop')], ports: both(53) })];
    expect(gaps(chosen, others)).toEqual([]);
    expect(gaps(chosen, [...others, namespaceOf('billing')])).toEqual(['UDP 53 in from billing']);
  });

  const ofCilium = (spec) => cilium(spec, 'one', 'kube-system');
  const DNS = [{ ports: [{ port: '53' }] }];
  it.each([
    [ofCilium({ ingress: [{ fromEndpoints: [{}], toPorts: DNS }] }), [NO_UDP]],
    [ofCilium({ ingress: [{ fromEntities: ['cluster'], toPorts: DNS }] }), []],
    [ofCilium({ egress: [{ toEntities: ['world'], toPorts: DNS }, { toEntities: ['kube-apiserver'] }] }), []],
    [ofCilium({ egress: [{ toEndpoints: [{}] }] }), [NO_API, NO_UPSTREAM]],
    [calicoGlobal({ selector: 'all()', types: ['Ingress', 'Egress'] }), [NO_UDP, NO_API, NO_UPSTREAM]],
    [calicoGlobal({ selector: 'has(kubernetes.io/hostname)', types: ['Ingress', 'Egress'] }), []],
  ])('of other kinds count too: %#', (policy, expected) => {
    expect(gaps([policy])).toEqual(expected);
  });

  it("do not apply on the node's network", () => {
    const onHost = deployment('1.11.3', ({ pod }) => (pod.hostNetwork = true));
    expectVerdict(judge([policyOf({}), onHost, corednsConfigMap()]), {});
  });
});

describe('a change to a policy', () => {
  const running = [deployment('1.11.3'), corednsConfigMap(), dnsService()];
  const denyAll = policyOf({}, 'deny-all');
  const allowDns = policyOf(ingress({ ports: both(53) }), 'allow-dns');
  const deleting = (policy, live) =>
    evaluate({ writes: [], deletes: [decoded(policy)], cluster: viewOf('1.32.3', live) }, settingsOf());
  const blamed = (findings) =>
    findings.map(({ rule, introduced, place }) => [rule, introduced, place.object.name]);

  it('is blamed when it isolates the pods', () => {
    expect(blamed(judge(denyAll, { live: running }).findings)).toEqual([
      ['network-policy', true, 'deny-all'],
    ]);
  });

  it('is blamed when it takes away what was allowed', () => {
    const live = [...running, denyAll, allowDns];
    const moved = policyOf({ ...allowDns.spec, podSelector: { matchLabels: { app: 'other' } } }, 'allow-dns');
    const expected = [['network-policy', true, 'allow-dns']];
    expect(blamed(judge(moved, { live }).findings)).toEqual(expected);
    expect(blamed(deleting(allowDns, live))).toEqual(expected);
    expect(deleting(denyAll, live)).toEqual([]);
  });

  it('passes when it is for other pods', () => {
    expectVerdict(judge(policyOf({ podSelector: { matchLabels: { app: 'other' } } }), { live: running }), {});
  });
});
