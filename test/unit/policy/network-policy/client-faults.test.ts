import { describe, expect, it } from 'vitest';
import { corednsConfigMap, corefile } from '../../../../scripts/lab/objects.js';
import { evaluate, standingFindings } from '../../../../src/policy/evaluate.js';
import { decoded, deployment, dnsService, judge, settingsOf, viewOf } from '../../../support/engine.js';
import {
  adminPolicy,
  ALLOW_DNS,
  both,
  calico,
  calicoGlobal,
  cilium,
  ciliumClusterwide,
  clientPod,
  DENY_ALL,
  egress,
  forApp,
  inNamespace,
  kubeletAsking,
  labelled,
  namespaceOf,
  networkPolicy,
  nodeLocalOn,
} from '../../../support/network-policies.js';

const SERVICE = '198.51.100.10';
const DNS = [deployment('1.11.3'), corednsConfigMap(), dnsService(SERVICE)];
const [LOST, NO_TCP] = ['UDP', 'TCP'];

const ofClients = (findings) =>
  findings.filter(({ message }) => /^The egress of (?:the )?pods/.test(message));
const findingsOf = (write, live = [], view = {}) =>
  ofClients(judge(write, { live: [...DNS, ...live], view }).findings);
const protocolsIn = (findings) => findings.map(({ message }) => /lets (\w+)/.exec(message)[1]).join();
const lost = (...args) => protocolsIn(findingsOf(...args));
const audited = (live) => ofClients(standingFindings(viewOf('1.32.3', [...DNS, ...live]), settingsOf()));
const to = (peer, ports = both(53)) => networkPolicy(egress({ to: [peer], ports }));

describe('a NetworkPolicy', () => {
  it.each([
    ['denies all', DENY_ALL, LOST],
    ['allows DNS', ALLOW_DNS, ''],
    ['restricts only ingress', networkPolicy({ policyTypes: ['Ingress'] }), ''],
    ['implies egress by its rules', networkPolicy({ egress: [{ ports: [{ port: 443 }] }] }), LOST],
    ['allows everything', networkPolicy(egress({})), ''],
    ['leaves the protocol at TCP', networkPolicy(egress({ ports: [{ port: 53 }] })), LOST],
    ['forgets TCP', networkPolicy(egress({ ports: [{ port: 53, protocol: 'UDP' }] })), NO_TCP],
    [
      'names the ports',
      networkPolicy(egress({ ports: [{ port: 'dns', protocol: 'UDP' }, { port: 'dns-tcp' }] })),
      '',
    ],
    [
      'selects the DNS pods in its own namespace',
      to({ podSelector: labelled({ 'k8s-app': 'kube-dns' }) }),
      LOST,
    ],
    [
      'selects another label',
      to({ namespaceSelector: {}, podSelector: labelled({ 'k8s-app': 'coredns' }) }),
      LOST,
    ],
    ['selects the namespace', to(inNamespace('kube-system'), []), ''],
    ["names the Service's address", to({ ipBlock: { cidr: `${SERVICE}/32` } }), LOST],
    ['names every address', to({ ipBlock: { cidr: '0.0.0.0/0' } }), ''],
    ['names a network that may hold the pods', to({ ipBlock: { cidr: '10.0.0.0/8' } }), ''],
  ])('that %s', (_name, policy, expected) => {
    expect(lost(policy)).toBe(expected);
  });

  it("is held against the pods' network where that is known", () => {
    const policy = { dns: { podNetworks: ['10.244.0.0/16'] } };
    const outward = to({ ipBlock: { cidr: '0.0.0.0/0', except: ['10.0.0.0/8'] } });
    expect(judge(outward, { policy, live: DNS }).warned).toEqual(['network-policy']);
  });

  it("needs a namespace's label only where the namespace was read", () => {
    const byName = to({ namespaceSelector: labelled({ name: 'kube-system' }) });
    const named = namespaceOf('kube-system', { name: 'kube-system' });
    expect([[], [named], [namespaceOf('kube-system')]].map((live) => lost(byName, live))).toEqual([
      '',
      '',
      LOST,
    ]);
    expect(lost(namespaceOf('kube-system'), [named, byName])).toBe(LOST);
  });

  it('is judged against the usual DNS pods where none is in sight', () => {
    expect(judge(DENY_ALL).text).toContain('out to the usual DNS pods');
    expect(judge([DENY_ALL, ALLOW_DNS]).findings).toEqual([]);
  });

  it('only warns, also where the rule is set to deny', () => {
    const policy = { rules: { 'network-policy': 'deny' } };
    expect(judge(DENY_ALL, { policy, live: DNS })).toMatchObject({ denied: [], warned: ['network-policy'] });
  });

  it('is reported with the pods, the port and the fix', () => {
    expect(findingsOf(forApp('web', DENY_ALL))).toMatchObject([
      {
        severity: 'warn',
        place: { object: { name: 'web' } },
        message:
          'The egress of the pods with app=web in the namespace shop is restricted by NetworkPolicy web, and no policy lets UDP 53 out to the pods of kube-system/coredns, so they resolve no name. Allow UDP and TCP 53 to k8s-app=kube-dns in the namespace kube-system.',
      },
    ]);
  });
});

describe('policies add up', () => {
  const deleting = (policy, live) =>
    evaluate(
      { writes: [], deletes: [decoded(policy)], cluster: viewOf('1.32.3', [...DNS, ...live]) },
      settingsOf(),
    );

  it('across kinds, and only within a namespace', () => {
    expect(lost(DENY_ALL, [ALLOW_DNS])).toBe('');
    expect(lost(DENY_ALL, [cilium({ egress: [{ toEntities: ['cluster'] }] })])).toBe('');
    expect(lost(DENY_ALL, [networkPolicy(ALLOW_DNS.spec, 'dns', 'other')])).toBe(LOST);
  });

  it('so the deletion of the one that allows DNS is blamed', () => {
    for (const allowing of [ALLOW_DNS, forApp('web', ALLOW_DNS)])
      expect(deleting(allowing, [DENY_ALL, allowing])).toMatchObject([
        { introduced: true, place: { object: { name: allowing.metadata.name } } },
      ]);
    expect(deleting(DENY_ALL, [DENY_ALL, ALLOW_DNS])).toEqual([]);
  });

  it('and a write is not blamed for what was lost before', () => {
    expect(findingsOf(DENY_ALL, [DENY_ALL])).toMatchObject([{ introduced: false }]);
    expect(findingsOf(forApp('api', ALLOW_DNS), [DENY_ALL])).toEqual([]);
    expect(findingsOf(deployment('1.11.4'), [DENY_ALL])).toEqual([]);
  });

  it('for pods that may have more labels, which only the writer hears of', () => {
    const live = [forApp('web', ALLOW_DNS)];
    expect(findingsOf(DENY_ALL, live)[0].message).toContain('are spared');
    expect(audited([DENY_ALL, ...live])).toEqual([]);
    expect(audited([DENY_ALL])).toMatchObject([{ place: { object: { name: 'deny-all' } } }]);
  });

  it('for the pods in the files, in place of the selectors', () => {
    const live = [forApp('web', ALLOW_DNS), clientPod('web')];
    expect(lost(DENY_ALL, live)).toBe('');
    expect(findingsOf(DENY_ALL, [...live, clientPod('api')])[0].message).toContain('the pods of api-0');
    for (const spec of [{ hostNetwork: true }, { dnsPolicy: 'Default' }])
      expect(lost(DENY_ALL, [clientPod('api', spec)])).toBe('');
  });
});

describe('a write to DNS', () => {
  it('is told of the pods that it leaves behind on the old port', () => {
    const moved = [corednsConfigMap(corefile().replace(':53', ':1053')), dnsService(SERVICE, 1053)];
    expect(findingsOf(moved, [ALLOW_DNS])).toMatchObject([
      { introduced: true, message: expect.stringContaining('lets UDP 1053 out') },
    ]);
  });

  it('is told of those that do not reach a new NodeLocal DNSCache', () => {
    expect(lost(nodeLocalOn(['169.254.20.10', SERVICE], '192.0.2.1'), [ALLOW_DNS])).toBe(LOST);
  });
});

describe('behind NodeLocal DNSCache', () => {
  const LOCAL = '169.254.20.10';
  const asked = [...nodeLocalOn([LOCAL], SERVICE), kubeletAsking(LOCAL)];
  const redirected = nodeLocalOn([LOCAL], '192.0.2.1', false);
  const DNS_PORTS = [{ ports: [{ port: '53' }] }];
  it.each([
    ['the DNS pods are not enough', ALLOW_DNS, asked, LOST],
    ['its address is', to({ ipBlock: { cidr: `${LOCAL}/32` } }), asked, ''],
    ['so is the port alone', networkPolicy(egress({ ports: both(53) })), asked, ''],
    ["so is Cilium's host", cilium({ egress: [{ toEntities: ['host'], toPorts: DNS_PORTS }] }), asked, ''],
    ['pods may pass it by', ALLOW_DNS, nodeLocalOn([LOCAL], SERVICE), ''],
    [
      'pods are seen to pass it by',
      ALLOW_DNS,
      [...nodeLocalOn([LOCAL], SERVICE), kubeletAsking(SERVICE)],
      '',
    ],
    ['a redirection leads to its pods', ALLOW_DNS, redirected, LOST],
    ['which a selector matches', to(inNamespace('kube-system')), redirected, ''],
  ])('%s', (_name, policy, live, expected) => {
    expect(lost(policy, live)).toBe(expected);
  });
});

describe("Cilium's policies", () => {
  const ANY = [{ ports: [{ port: '53', protocol: 'ANY' }], rules: { dns: [{ matchPattern: '*' }] } }];
  const endpoints = (labels, toPorts = ANY) => ({ egress: [{ toEndpoints: [labelled(labels)], toPorts }] });
  const KUBE_DNS = { 'k8s:io.kubernetes.pod.namespace': 'kube-system', 'k8s:k8s-app': 'kube-dns' };
  const MAIL = [{ toPorts: [{ ports: [{ port: '25' }] }] }];
  it.each([
    ['an empty rule', { egress: [{}] }, LOST],
    ['an empty list', { egress: [], ingress: [{}] }, ''],
    ['the DNS pods', endpoints(KUBE_DNS), ''],
    ['UDP alone', endpoints(KUBE_DNS, [{ ports: [{ port: '53', protocol: 'UDP' }] }]), NO_TCP],
    ['a selector without the namespace', endpoints({ 'k8s-app': 'kube-dns' }), LOST],
    ["the namespace's label", endpoints({ 'io.cilium.k8s.namespace.labels.team': 'platform' }), ''],
    [
      'the Service',
      { egress: [{ toServices: [{ k8sService: { serviceName: 'kube-dns', namespace: 'kube-system' } }] }] },
      '',
    ],
    ['another Service', { egress: [{ toServices: [{ k8sService: { serviceName: 'db' } }] }] }, LOST],
    ['the port alone', { egress: [{ toPorts: ANY }] }, ''],
    ['the world', { egress: [{ toEntities: ['world'] }, { toCIDR: ['0.0.0.0/0'] }] }, LOST],
    ['host names', { egress: [{ toFQDNs: [{ matchPattern: '*' }] }] }, LOST],
    ['pings', { egress: [{ toEntities: ['all'], icmps: [{ fields: [{ type: 8 }] }] }] }, LOST],
    ['only a denial', { egressDeny: MAIL }, LOST],
    ['a denial that denies no more', { egressDeny: MAIL, enableDefaultDeny: { egress: false } }, ''],
    [
      'a denial over an allowance',
      { egress: [{ toEntities: ['all'] }], egressDeny: [{ toEntities: ['cluster'] }] },
      LOST,
    ],
    ['nodes', { endpointSelector: undefined, nodeSelector: {}, egress: [{}] }, ''],
    ["Cilium's own endpoints", { endpointSelector: labelled({ 'reserved:health': '' }), egress: [{}] }, ''],
  ])('with %s', (_name, spec, expected) => {
    expect(lost(cilium(spec))).toBe(expected);
  });

  it('are told that a denial alone closes everything', () => {
    expect(findingsOf(cilium({ egressDeny: MAIL }))[0].message).toContain('all else dropped too');
  });

  it('are read under specs too, and across the cluster', () => {
    expect(lost({ ...cilium({}), spec: undefined, specs: [cilium({ egress: [{}] }).spec] })).toBe(LOST);
    const everywhere = ciliumClusterwide({ endpointSelector: {}, ...endpoints({ 'k8s-app': 'kube-dns' }) });
    expect(lost(DENY_ALL, [everywhere])).toBe('');
  });
});

describe("Calico's policies", () => {
  const rules = (action, destination) => ['UDP', 6].map((protocol) => ({ action, protocol, destination }));
  const allowing = (destination) => ({ egress: rules('Allow', { ports: [53], ...destination }) });
  const KUBE_DNS = "k8s-app == 'kube-dns'";
  it.each([
    ['no types and no egress', { ingress: [{ action: 'Allow' }] }, ''],
    ['only the type', { types: ['Egress'] }, LOST],
    ['a selector that stays in the namespace', allowing({ selector: KUBE_DNS }), LOST],
    ['all namespaces', allowing({ selector: KUBE_DNS, namespaceSelector: 'all()' }), ''],
    [
      'the name that Calico gives a namespace',
      allowing({ namespaceSelector: 'projectcalico.org/name == "kube-system"' }),
      '',
    ],
    [
      'the Service',
      {
        egress: [
          { action: 'Allow', destination: { services: { name: 'kube-dns', namespace: 'kube-system' } } },
        ],
      },
      '',
    ],
    ['a range of ports', allowing({ ports: ['50:60'] }), ''],
    ['all ports but this', { egress: rules('Allow', { notPorts: [53] }) }, LOST],
    ['a denial first', { egress: [{ action: 'Deny' }, { action: 'Allow' }] }, LOST],
    ['a denial last', { egress: [{ action: 'Log' }, ...allowing({}).egress, { action: 'Deny' }] }, ''],
    ['a rule that passes', { egress: [{ action: 'Pass' }] }, ''],
    ['a selector that does not parse', allowing({ namespaceSelector: 'name = "x"' }), ''],
    ['another tier', { tier: 'security', types: ['Egress'] }, ''],
  ])('with %s', (_name, spec, expected) => {
    expect(lost(calico(spec))).toBe(expected);
  });

  it("stand before or behind Kubernetes' own by their order", () => {
    const denying = (order) => calico({ order, egress: [{ action: 'Deny' }] });
    expect([100, 2000, undefined].map((order) => lost(denying(order), [ALLOW_DNS]))).toEqual([LOST, '', '']);
  });

  it('replace the copy that is stored under the name of the tier', () => {
    expect(lost(calico({ types: ['Egress'] }, 'dns'), [calico(allowing({}), 'default.dns')])).toBe(LOST);
  });

  it('name the namespaces that a global one cuts off', () => {
    const global = calicoGlobal({ namespaceSelector: 'has(team)', types: ['Egress'] });
    const teams = ['a', 'b', 'shop'].map((name) => namespaceOf(name, { team: name }));
    expect(
      findingsOf(global, [...teams, namespaceOf('c'), namespaceOf('kube-system'), ALLOW_DNS]),
    ).toMatchObject([{ message: expect.stringContaining('pods in the namespaces a and b is') }]);
    expect(findingsOf(global)[0].message).toContain('the namespaces that it selects');
    expect(lost(calicoGlobal({ selector: 'has(host-endpoint)', types: ['Egress'] }))).toBe('');
  });
});

describe('the result is unknown', () => {
  it('under an admin policy for those pods', () => {
    const admin = (namespaces) => adminPolicy({ subject: { namespaces }, egress: [{ action: 'Allow' }] });
    expect(lost(DENY_ALL, [admin({})])).toBe('');
    expect(lost(DENY_ALL, [admin(inNamespace('other').namespaceSelector)])).toBe(LOST);
  });

  it.each([
    cilium({ egress: [{ toLaterThings: ['x'] }] }),
    cilium({ egress: 'all' }),
    calico({ egress: [{}] }),
  ])('beside a policy that is not understood: %#', (policy) => {
    expect(lost(DENY_ALL, [policy])).toBe('');
  });

  it('where a kind could not be read', () => {
    const listed = new Set(['NetworkPolicy/']);
    expect(lost(DENY_ALL, [], { listed })).toBe(LOST);
    expect(lost(DENY_ALL, [], { listed: new Set() })).toBe('');
    expect(lost(DENY_ALL, [], { listed, unread: new Map([['CiliumNetworkPolicy/*', '403']]) })).toBe('');
  });
});

it('counts the policies that it leaves out of an audit', () => {
  const findings = audited(
    Array.from({ length: 60 }, (_, at) => networkPolicy(egress(), 'deny', `team-${at}`)),
  );
  expect(findings).toHaveLength(50);
  expect(findings.at(-1).message).toContain('10 more policies');
});
