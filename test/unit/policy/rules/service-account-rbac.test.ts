import { describe, expect, it } from 'vitest';
import { corednsConfigMap, corefile } from '../../../../scripts/lab/objects.js';
import { dnsServers } from '../../../../src/model/server.js';
import { worldOf } from '../../../../src/model/world.js';
import { standingFindings } from '../../../../src/policy/evaluate.js';
import { permissionCaveats } from '../../../../src/policy/rules/service-account-rbac.js';
import { ANY_VERSION, expectVerdict, named, settingsOf, viewOf } from '../../../support/engine.js';
import {
  account,
  BINDING,
  clusterWith,
  coredns,
  deleting,
  messagesOf,
  ROLE,
  serving,
  writing,
} from '../../../support/surroundings.js';

const RULE = 'service-account-rbac';
const said = (write, ...live) => messagesOf(RULE, writing(write, clusterWith(...live)));
const one = (text) => [expect.stringContaining(text)];
const refusing = (...access) => ({ refusedAccess: new Map([['kube-system/coredns', new Set(access)]]) });
const without = (gone, ...more) => clusterWith(...more).filter((each) => each !== gone);

const [CORE, SLICES] = ROLE.rules;
const role = (rules, name = 'system:coredns', labels = {}) => ({
  ...ROLE,
  metadata: { name, labels },
  rules,
});
const binding = (subjects, name = 'system:coredns', to = 'system:coredns') => ({
  ...BINDING,
  metadata: { name },
  roleRef: { ...BINDING.roleRef, name: to },
  subjects,
});
const NO_PODS = role([{ ...CORE, resources: ['services', 'namespaces'] }, SLICES]);
const AGGREGATE = { ...ROLE, aggregationRule: { clusterRoleSelectors: [{ matchLabels: { to: 'dns' } }] } };
const OTHERS = binding([{ kind: 'User', name: 'alice' }], 'others');
const VERIFIED = corefile().replace('pods insecure', 'pods verified');

describe('the advice names the link that is broken', () => {
  const standing = (live, view) =>
    messagesOf(RULE, { findings: standingFindings(viewOf(undefined, live, view), settingsOf(ANY_VERSION)) });
  const BIND =
    'no ClusterRoleBinding gives it to this account. Run: kubectl create clusterrolebinding system:coredns:kube-system:coredns --clusterrole=system:coredns --serviceaccount=kube-system:coredns';

  it.each([
    ['the binding is gone', without(BINDING, OTHERS), BIND],
    [
      'it names another namespace',
      clusterWith(binding([{ ...BINDING.subjects[0], namespace: 'default' }])),
      BIND,
    ],
    [
      'the role is gone',
      without(ROLE, role([], 'other')),
      'names ClusterRole system:coredns, so that role must exist',
    ],
    ['the role lacks a rule', clusterWith(role([CORE])), 'Add that to ClusterRole system:coredns'],
    [
      'the role is aggregated',
      clusterWith(AGGREGATE, role([CORE], 'core', { to: 'dns' })),
      'add that to a role that it selects',
    ],
    [
      'only a built-in role is bound',
      without(ROLE, role([CORE], 'view'), binding(BINDING.subjects, undefined, 'view')),
      'It has no ClusterRole of its own',
    ],
  ])('where %s', (_, live, text) => expect(standing(live)).toEqual(one(text)));

  it('blames neither where the roles were not read', () => {
    expect(standing([serving(), corednsConfigMap()], refusing('list services'))).toEqual([
      'CoreDNS 1.11.3 needs to list services, which ServiceAccount kube-system/coredns may not. It does not become ready after a restart or a reload. A ClusterRole must grant that, and a ClusterRoleBinding must give the role to this account. See what it has: kubectl auth can-i --list --as=system:serviceaccount:kube-system:coredns',
    ]);
  });

  it('names the binding that is being deleted', () => {
    expect(messagesOf(RULE, deleting(BINDING))).toEqual([
      expect.stringMatching(
        /list and watch services, namespaces and endpointslices.*It had that from ClusterRoleBinding system:coredns/,
      ),
    ]);
  });
});

describe('whichever is written', () => {
  it.each([
    [role([{ ...CORE, resourceNames: ['kube-dns'] }, SLICES]), [], 'services and namespaces'],
    [role([CORE, { ...SLICES, apiGroups: [''] }]), [], 'endpointslices.discovery.k8s.io'],
    [role([CORE, { ...SLICES, verbs: ['list'] }]), [], 'Its answers lag'],
    [role([CORE], 'all'), [AGGREGATE, role(ROLE.rules, 'all', { to: 'dns' })], 'aggregated'],
    [corednsConfigMap(VERIFIED), [NO_PODS], 'list and watch pods'],
    [
      corednsConfigMap(corefile({ kubernetes: ['multicluster cluster.local'] })),
      [serving(coredns({ version: '1.12.2' }))],
      'serviceimports.multicluster.x-k8s.io',
    ],
    [coredns({ serviceAccountName: 'default' }), [], '--serviceaccount=kube-system:default'],
    [account('coredns', { automountServiceAccountToken: false }), [], 'get no token'],
  ])('warns in case %#', (write, live, text) => expect(said(write, ...live)).toEqual(one(text)));

  it('warns of an account that is deleted', () => {
    expect(messagesOf(RULE, deleting(account()))).toEqual(
      one('kubectl -n kube-system create serviceaccount coredns'),
    );
  });

  it.each([
    [role([{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }]), []],
    [NO_PODS, []],
    [role([CORE]), [corednsConfigMap(corefile({ kubernetes: ['noendpoints'] }))]],
    [binding([{ kind: 'Group', name: 'system:serviceaccounts' }]), []],
    [binding([{ kind: 'Group', name: 'system:authenticated' }]), []],
    [binding([{ kind: 'User', name: 'system:serviceaccount:kube-system:coredns' }]), []],
    [binding(BINDING.subjects, undefined, 'cluster-admin'), []],
    [AGGREGATE, []],
    [
      account('coredns', { automountServiceAccountToken: false }),
      [serving(coredns({ automountServiceAccountToken: true }))],
    ],
    [role([], 'unrelated'), [role([CORE])]],
  ])('is silent in case %#', (write, live) => expect(said(write, ...live)).toEqual([]));

  it('takes no account for absent in a namespace of which none was read', () => {
    const live = [corednsConfigMap(), named('web', account(), 'shop')];
    expect(messagesOf(RULE, writing(coredns(), live))).toEqual([]);
  });
});

describe("the API server's answer", () => {
  it('holds against the roles, since another authorizer may allow', () => {
    expectVerdict(writing(coredns(), without(BINDING, OTHERS), { view: refusing() }), {});
  });

  it('gives way to a role in the same change', () => {
    const view = refusing('list pods', 'watch pods');
    expectVerdict(writing([corednsConfigMap(VERIFIED), ROLE], clusterWith(NO_PODS), { view }), {});
    expectVerdict(writing([coredns(), role([CORE])], clusterWith(), { view: refusing() }), {
      warned: [RULE],
    });
  });
});

describe('a reload that would end DNS', () => {
  const EDITED = corefile().replace('cache 30', 'cache 60');
  const edited = (change) => {
    const workload = serving();
    change(workload.spec.template.spec.containers[0], workload);
    return workload;
  };
  const reloading = (text, refused, ...live) =>
    writing(corednsConfigMap(text), [serving(), corednsConfigMap(), ...live], { view: refusing(refused) });

  it.each([
    ['a new need is refused', VERIFIED, 'list pods'],
    ['ready pods have lost a permission', EDITED, 'list services'],
    ['/ready waits for the endpoints', EDITED, 'list endpointslices.discovery.k8s.io'],
  ])('is denied where %s', (_, text, refused) => {
    const result = reloading(text, refused);
    expectVerdict(result, { denied: ['cluster-dns'], warned: [RULE] });
    expect(result.text).toContain(`CoreDNS must then ${refused}`);
  });

  it.each([
    ['only watching is refused', VERIFIED, 'watch pods', []],
    ['only a comment changes', `${corefile()}# later\n`, 'list services', []],
    ['the pods do not reload', VERIFIED, 'list pods', [corednsConfigMap(corefile().replace('reload', ''))]],
    ['no probe asks /ready', VERIFIED, 'list pods', [edited((container) => delete container.readinessProbe)]],
    ['no pod is ready', EDITED, 'list services', [coredns()]],
    [
      'a rollout is under way',
      VERIFIED,
      'list pods',
      [edited((_, { status }) => (status.updatedReplicas = 1))],
    ],
    [
      'the file is mounted by subPath',
      VERIFIED,
      'list pods',
      [
        edited(({ volumeMounts }) =>
          Object.assign(volumeMounts[0], { mountPath: '/etc/coredns/Corefile', subPath: 'Corefile' }),
        ),
      ],
    ],
  ])('only warns where %s', (_, text, refused, live) => {
    expect(reloading(text, refused, ...live)).toMatchObject({
      denied: [],
      warned: expect.arrayContaining([RULE]),
    });
  });

  it('only warns on the word of the roles alone', () => {
    expectVerdict(writing(corednsConfigMap(VERIFIED), clusterWith(NO_PODS)), { warned: [RULE] });
  });

  it('admits the way back', () => {
    expectVerdict(reloading(corefile(), 'list pods', corednsConfigMap(VERIFIED)), {});
  });
});

it("qualifies explain's answers only where a permission is lacking", () => {
  const caveats = (live) => {
    const world = worldOf(settingsOf(), viewOf(undefined, live));
    return dnsServers(world).flatMap((server) => permissionCaveats(server, world));
  };
  expect(caveats(clusterWith())).toEqual([]);
  expect(caveats(without(BINDING, OTHERS))).toEqual(one('may come from an old cache'));
});
