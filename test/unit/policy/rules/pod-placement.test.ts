import { describe, expect, it } from 'vitest';
import { corednsConfigMap } from '../../../../scripts/lab/objects.js';
import { standingFindings } from '../../../../src/policy/evaluate.js';
import { ANY_VERSION, settingsOf, viewOf } from '../../../support/engine.js';
import {
  clusterWith,
  coredns,
  deleting,
  limitRange,
  messagesOf,
  node,
  priorityClass,
  quota,
  serving,
  taint,
  writing,
} from '../../../support/surroundings.js';

const said = (write, ...live) => messagesOf('pod-placement', writing(write, clusterWith(...live)));
const one = (text) => [expect.stringContaining(text)];

const labelSelector = { matchLabels: { 'k8s-app': 'kube-dns' } };
const byHost = { labelSelector, topologyKey: 'kubernetes.io/hostname' };
const apart = (term = {}) => ({
  affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ ...byHost, ...term }] } },
});
const spread = (more = {}) => ({
  topologySpreadConstraints: [{ ...byHost, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', ...more }],
});
const requiring = (...nodeSelectorTerms) => ({
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
});
const rolling = (rollingUpdate, replicas = 2) => ({ spec: { replicas, strategy: { rollingUpdate } } });

describe('no node', () => {
  it.each([
    [
      node('a', { unschedulable: true }),
      'has 1 node cordoned. Pods that run now stay, but DNS would not come back without them. Run: kubectl uncordon a',
    ],
    [node('a', taint('node.kubernetes.io/unschedulable')), 'kubectl uncordon a'],
    [node('a', taint('gpu')), 'kubectl taint node a gpu:NoSchedule-'],
    [node('a', taint('$(id)', 'NoExecute')), "kubectl taint node a '$(id):NoExecute-'"],
    [node('a', taint('node.kubernetes.io/not-ready')), 'kubectl describe node a'],
    [coredns({ nodeSelector: { pool: 'dns' } }), '1 node without the label pool=dns'],
    [coredns(requiring({})), '1 node outside the required node affinity'],
    [coredns({ nodeName: 'gone' }), 'Remove nodeName.'],
    [coredns(spread({ topologyKey: 'zone' })), 'without the label zone'],
    [coredns({ resources: { limits: { memory: '8Gi' } } }), 'less allocatable memory than the 8Gi'],
  ])('case %#', (write, text) => expect(said(write)).toEqual(one(text)));

  it('counts the reasons, and gives the fix for the node that is nearest to fitting', () => {
    const windows = ['w1', 'w2'].map((name) => node(name, {}, { 'kubernetes.io/os': 'windows' }));
    const live = [serving(coredns({ nodeSelector: { 'kubernetes.io/os': 'linux' } })), ...windows];
    expect(said(node('a', { unschedulable: true }), ...live)).toEqual([
      expect.stringMatching(
        /1 node cordoned and 2 nodes without the label kubernetes.io\/os=linux\..* uncordon a$/,
      ),
    ]);
  });

  it('is the finding of the node whose deletion leaves none', () => {
    const [finding] = deleting(node('a'), clusterWith(node('b', taint('gpu')))).findings;
    expect(finding).toMatchObject({ rule: 'pod-placement', place: { object: { kind: 'Node', name: 'a' } } });
  });

  it.each([
    ['another node is left', node('a', taint('gpu')), [node('b')]],
    ['the taint is a preference', node('a', taint('gpu', 'PreferNoSchedule')), []],
    ['it was so before, and another object is written', priorityClass('other'), [node('a', taint('gpu'))]],
    [
      'the pod tolerates all',
      node('a', taint('gpu')),
      [serving(coredns({ tolerations: [{ operator: 'Exists' }] }))],
    ],
    ['another scheduler places it', coredns({ schedulerName: 'other', nodeSelector: { a: 'b' } }), []],
    ['Fargate makes a node for each pod', node('a', taint('eks.amazonaws.com/compute-type')), []],
    ['no pod is wanted', coredns({ nodeSelector: { a: 'b' }, spec: { replicas: 0 } }), []],
  ])('is not said where %s', (_, write, live) => expect(said(write, ...live)).toEqual([]));

  it('is not said where no node was read, or where the first has no network yet', () => {
    const install = (write, ...live) =>
      messagesOf('pod-placement', writing(write, [corednsConfigMap(), ...live]));
    expect(install(coredns({ nodeSelector: { pool: 'dns' } }))).toEqual([]);
    expect(install(coredns(), node('a', taint('node.kubernetes.io/not-ready')))).toEqual([]);
    expect(
      install(coredns(), node('a', taint('node.cloudprovider.kubernetes.io/uninitialized'))),
    ).toHaveLength(1);
  });

  it('stands in the audit, at the workload', () => {
    const view = viewOf(undefined, clusterWith(node('a', taint('gpu'))));
    expect(standingFindings(view, settingsOf(ANY_VERSION))).toMatchObject([
      { rule: 'pod-placement', severity: 'warn', place: { object: { kind: 'Deployment' } } },
    ]);
  });
});

it('names the operators that a node affinity takes', () => {
  const write = coredns(requiring({ matchExpressions: [{ key: 'pool', operator: 'in', values: ['a'] }] }));
  expect(() => said(write)).toThrow('must be In, NotIn, Exists, DoesNotExist, Gt or Lt, but is "in"');
});

describe('a rollout that cannot finish', () => {
  it.each([
    [{ ...apart(), spec: { replicas: 3 } }, 'only 2 of the 3 pods'],
    [{ ...apart(), ...rolling({ maxUnavailable: 0 }) }, 'Set maxUnavailable: 1'],
    [{ ...apart(), spec: { strategy: undefined } }, 'no room beyond the 2 pods'],
    [{ hostNetwork: true, ...rolling({ maxUnavailable: '49%' }) }, "A port on the node's own address"],
    [{ resources: { requests: { cpu: '1500m' } }, spec: { replicas: 3 } }, 'What the nodes can allocate'],
    [{ ...spread({ minDomains: 3 }), spec: { replicas: 3 } }, 'ScheduleAnyway'],
  ])('case %#', (fields, text) => expect(said(coredns(fields), node('b'))).toEqual(one(text)));

  it('counts a tainted node as a domain of the spread, unless told not to', () => {
    const tainted = node('b', taint('control-plane'));
    expect(said(coredns(spread()), tainted)).toEqual(one('only 1 of the 2 pods'));
    expect(said(coredns(spread({ nodeTaintsPolicy: 'Honor' })), tainted)).toEqual([]);
  });

  it.each([
    apart(),
    { ...apart(), ...rolling({ maxUnavailable: '50%' }) },
    { ...apart(), ...rolling({ maxUnavailable: '10%', maxSurge: 0 }) },
    { ...apart(), spec: { strategy: { type: 'Recreate' } } },
    { ...apart({ matchLabelKeys: ['pod-template-hash'] }), ...rolling({ maxUnavailable: 0 }) },
    { ...apart({ topologyKey: 'absent' }), spec: { replicas: 5 } },
    { ...apart({ namespaces: ['other'] }), spec: { replicas: 5 } },
    { ...spread(), spec: { replicas: 5 } },
  ])('is not said in case %#', (fields) => expect(said(coredns(fields), node('b'))).toEqual([]));

  it('takes the stored count where a manifest has none', () => {
    expect(said(coredns({ ...apart(), spec: { replicas: undefined } }))).toEqual(one('1 of the 2 pods'));
  });
});

describe('admission', () => {
  it.each([
    [
      limitRange({ min: { memory: '100Mi' } }),
      'container "coredns" has memory request 70Mi and limit 170Mi, where the minimum is 100Mi',
    ],
    [limitRange({ max: { memory: '128Mi' } }), 'the maximum is 128Mi'],
    [
      limitRange({ default: { cpu: '50m' } }),
      'cpu request 100m and limit 50m, where that limit is its default',
    ],
    [limitRange({ type: 'Pod', max: { cpu: 4 } }), 'the pod has cpu request 100m and limit none'],
    [limitRange({ maxLimitRequestRatio: { memory: 2 } }), 'a ratio of at most 2'],
    [quota({ 'limits.cpu': '100' }), 'Set resources.limits.cpu'],
    [quota({ pods: 0 }), 'leaves room for no pod'],
    [quota({ 'requests.memory': '100Mi' }), 'only 1 of the 2 pods'],
    [quota({ pods: 10 }, { used: { pods: 12 } }), 'other pods take 10'],
    [coredns({ priorityClassName: 'system-critical' }), 'Without PriorityClass "system-critical"'],
  ])('refuses in case %#', (write, text) => expect(said(write)).toEqual(one(text)));

  it.each([
    [limitRange({ min: { memory: '70Mi' }, max: { memory: '170Mi', cpu: '1' } }), []],
    [limitRange({ default: { cpu: '50m' } }), [limitRange({ default: { cpu: '1' } }, 'other')]],
    [quota({ 'limits.cpu': '100' }), [limitRange({ default: { cpu: '1' } })]],
    [quota({ pods: 10 }, { used: { pods: 10 } }), []],
    [quota({ cpu: '0.3' }), [serving(coredns({ spec: { replicas: 3 } }))]],
    [quota({ pods: 0 }, { scopes: ['BestEffort'] }), []],
    [
      quota(
        { pods: 0 },
        { scopeSelector: { matchExpressions: [{ scopeName: 'PriorityClass', operator: 'Exists' }] } },
      ),
      [],
    ],
    [coredns({ priorityClassName: 'unread' }), []],
    [coredns({ priorityClassName: 'system-cluster-critical' }), [priorityClass('other')]],
  ])('admits in case %#', (write, live) => expect(said(write, ...live)).toEqual([]));

  it("takes a manifest's usage from the stored quota", () => {
    expect(said(quota({ pods: 9 }), quota({ pods: 20 }, { used: { pods: 10 } }))).toEqual(
      one('only 1 of the 2'),
    );
  });

  it('refuses the pods of a PriorityClass that is deleted', () => {
    const live = clusterWith(serving(coredns({ priorityClassName: 'dns' })), priorityClass('dns'));
    expect(messagesOf('pod-placement', deleting(priorityClass('dns'), live))).toEqual(one('"dns"'));
  });
});
