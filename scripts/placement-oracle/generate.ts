// Seeded nodes, pods, limits and roles. They include what the guard does not model, so that its misses show.
import fc from 'fast-check';

const rarely = <Value>(value: fc.Arbitrary<Value>, oneIn = 4) =>
  fc.oneof({ weight: oneIn - 1, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary: value });

const upTo = <Value>(maxLength: number, value: fc.Arbitrary<Value>, minLength = 0) =>
  fc.array(value, { minLength, maxLength });

const anyOf = fc.constantFrom;

const RBAC = 'rbac.authorization.k8s.io';
const APP = { app: 'dns' };
const EFFECT = anyOf('NoSchedule', 'NoExecute', 'PreferNoSchedule');
const TAINT_KEY = anyOf('dedicated', 'control-plane', 'node.kubernetes.io/disk-pressure');

/** Trials share one cluster, so each has its own namespace and its own label keys. */
const keysOf = (id: string) => ({ host: `${id}-host`, zone: `${id}-zone` });

const node = fc.record({
  zone: anyOf('a', 'a', 'b', 'c', undefined),
  labels: fc.record({ pool: anyOf('a', 'b', undefined), cores: anyOf('2', '8', 'many', undefined) }),
  taints: rarely(upTo(1, fc.record({ key: TAINT_KEY, value: anyOf('x', undefined), effect: EFFECT }), 1), 3),
  unschedulable: rarely(fc.constant(true), 8),
  allocatable: fc.record({
    cpu: anyOf('300m', '1', '4', '4'),
    memory: anyOf('200Mi', '1Gi', '8G', '8G'),
    pods: anyOf('2', '110', '110'),
  }),
  /** The CPU of a pod that is there already. */
  busy: rarely(anyOf('200m', '900m'), 6),
});

const requirement = fc.oneof(
  fc.record({ key: anyOf('pool'), operator: anyOf('In', 'NotIn'), values: anyOf(['a'], ['b'], ['a', 'b']) }),
  fc.record({ key: anyOf('pool', 'cores'), operator: anyOf('Exists', 'DoesNotExist') }),
  fc.record({ key: anyOf('cores'), operator: anyOf('Gt', 'Lt'), values: anyOf(['2'], ['4']) }),
);

const toleration = fc.oneof(
  fc.record({ key: TAINT_KEY, value: anyOf('x', undefined), effect: rarely(EFFECT, 2) }),
  fc.record({
    key: fc.oneof(TAINT_KEY, anyOf(undefined, 'node.kubernetes.io/unschedulable')),
    operator: anyOf('Exists'),
    effect: rarely(EFFECT, 2),
  }),
);

const amounts = (cpu: string[], memory: string[]) =>
  fc.record({ cpu: anyOf(undefined, ...cpu), memory: anyOf(undefined, ...memory) });

// No request is above a limit, since the API server refuses such a Deployment.
const resources = fc.record({
  requests: amounts(['100m', '0.1', '250m'], ['70Mi', '150Mi']),
  limits: amounts(['250m', '1500m'], ['170Mi', '1Gi']),
});

function podSpec(id: string) {
  const topologyKey = anyOf(...Object.values(keysOf(id)));
  const labelSelector = anyOf(
    { matchLabels: APP },
    { matchLabels: APP },
    { matchLabels: { app: 'web' } },
    {},
    undefined,
  );
  const matchFields = upTo(
    1,
    fc.record({ key: anyOf('metadata.name'), operator: anyOf('In', 'NotIn'), values: anyOf([`${id}-0`]) }),
  );
  const nodeSelectorTerms = upTo(
    2,
    fc.record({ matchExpressions: upTo(2, requirement), matchFields: rarely(matchFields) }),
    1,
  );
  const podTerm = fc.record({
    topologyKey,
    labelSelector,
    namespaces: rarely(anyOf([id], ['default'])),
    namespaceSelector: rarely(anyOf({}, { matchLabels: { 'kubernetes.io/metadata.name': id } }), 6),
  });
  const required = <Value>(value: fc.Arbitrary<Value>) =>
    fc.record({ requiredDuringSchedulingIgnoredDuringExecution: value });
  const container = (name: string, more = {}) =>
    fc.record({ name: anyOf(name), image: anyOf('pause'), resources, ...more });
  const ports = rarely(anyOf([{ containerPort: 53 }], [{ containerPort: 53, hostPort: 53 }]));
  const spread = fc.record({
    topologyKey,
    labelSelector,
    maxSkew: anyOf(1, 1, 2),
    minDomains: rarely(anyOf(3)),
    whenUnsatisfiable: anyOf('DoNotSchedule'),
    nodeAffinityPolicy: rarely(anyOf('Ignore')),
    nodeTaintsPolicy: rarely(anyOf('Honor')),
  });
  return fc.record({
    nodeSelector: fc.record({ trial: anyOf(id), pool: rarely(anyOf('a', 'b')) }),
    tolerations: upTo(2, toleration),
    affinity: fc.record({
      nodeAffinity: rarely(required(fc.record({ nodeSelectorTerms }))),
      podAntiAffinity: rarely(required(upTo(1, podTerm, 1)), 3),
      podAffinity: rarely(required(upTo(1, podTerm, 1)), 20),
    }),
    topologySpreadConstraints: rarely(upTo(1, spread, 1), 3),
    priorityClassName: anyOf(
      undefined,
      undefined,
      ...Array<string>(9).fill('system-cluster-critical'),
      'present',
      'present',
      'absent',
    ),
    hostNetwork: rarely(fc.constant(true), 8),
    containers: fc
      .tuple(container('coredns', { ports }), rarely(container('exporter')))
      .map((each) => each.filter(Boolean)),
    initContainers: rarely(upTo(1, container('prepare', { restartPolicy: anyOf(undefined, 'Always') }), 1)),
  });
}

const limit = fc.oneof(
  fc.record({ type: anyOf('Container', 'Pod'), min: amounts(['50m', '200m'], ['64Mi', '100Mi']) }),
  fc.record({ type: anyOf('Container', 'Pod'), max: amounts(['200m', '2'], ['170Mi', '2Gi']) }),
  fc.record({ type: anyOf('Container', 'Pod'), maxLimitRequestRatio: amounts(['2.5', '20'], ['2', '20']) }),
  fc.record({
    type: anyOf('Container'),
    default: amounts(['200m', '1'], ['128Mi', '512Mi']),
    defaultRequest: amounts(['10m'], ['16Mi']),
  }),
);

const quota = fc.record({
  hard: anyOf(
    ...['0', '2', '3', '20'].map((pods) => ({ pods })),
    ...['cpu', 'requests.cpu', 'limits.cpu'].flatMap((key) => [{ [key]: '300m' }, { [key]: '20' }]),
    ...['memory', 'requests.memory', 'limits.memory'].flatMap((key) => [
      { [key]: '340Mi' },
      { [key]: '20Gi' },
    ]),
  ),
  scopes: rarely(anyOf(['NotTerminating'], ['Terminating'], ['NotBestEffort'])),
  scopeSelector: rarely(
    fc.record({
      matchExpressions: upTo(
        1,
        fc.record({
          scopeName: anyOf('PriorityClass'),
          operator: anyOf('In', 'NotIn'),
          values: anyOf(['system-cluster-critical']),
        }),
        1,
      ),
    }),
  ),
});

/** Each with the pods beyond the replicas that a rollout needs room for. */
const STRATEGIES = [
  { strategy: { rollingUpdate: { maxUnavailable: 1 } }, surge: 0 },
  { strategy: { rollingUpdate: { maxUnavailable: 0, maxSurge: '10%' } }, surge: 1 },
  { strategy: { type: 'Recreate' }, surge: 0 },
];

const object = <Body>(kind: string, name: string, namespace: string | undefined, body: Body) => ({
  apiVersion: kind.includes('Role') ? `${RBAC}/v1` : 'v1',
  kind,
  metadata: { name, namespace },
  ...body,
});

const labelled = <Manifest extends { metadata: object }>(
  each: Manifest,
  labels: object | undefined,
): Manifest => ({
  ...each,
  metadata: { ...each.metadata, labels },
});

const deploymentIn = (namespace: string, pod: object, spec: object = {}) => ({
  ...object('Deployment', 'coredns', namespace, {
    spec: { ...spec, template: { metadata: { labels: APP }, spec: pod } },
  }),
  apiVersion: 'apps/v1',
  // It counts as one that has served, for which a node's passing taints count too.
  status: { replicas: 0, availableReplicas: 1 },
});

const sample = <Value>(arbitrary: fc.Arbitrary<Value>, seed: number, index: number): Value =>
  JSON.parse(
    JSON.stringify(fc.sample(fc.noBias(arbitrary), { seed: seed * 100_003 + index, numRuns: 1 })[0]),
  ) as Value;

export function placementTrial(seed: number, index: number) {
  const id = `p${index}`;
  const { host, zone } = keysOf(id);
  const drawn = sample(
    fc.record({
      nodes: upTo(6, node, 2),
      pod: podSpec(id),
      replicas: anyOf(1, 2, 2, 3),
      rollout: anyOf(...STRATEGIES),
      limits: rarely(upTo(2, limit, 1), 6),
      quota: rarely(quota, 5),
      hasNeighbour: fc.boolean(),
    }),
    seed,
    index,
  );
  const { pod, replicas, rollout, limits = [] } = drawn;
  // Nothing preempts these, and one that is gated takes quota but no node.
  const other = (name: string, namespace: string, cpu: string, spec: object) => {
    const sized = { requests: { cpu, memory: '100Mi' }, limits: { cpu, memory: '100Mi' } };
    return object('Pod', name, namespace, {
      spec: { containers: [{ name: 'other', image: 'pause', resources: sized }], ...spec },
    });
  };
  return {
    id,
    needed: replicas + rollout.surge,
    deployment: deploymentIn(id, pod, { replicas, strategy: rollout.strategy }),
    nodes: drawn.nodes.map(({ labels, taints = [], unschedulable, allocatable, ...each }, at) => {
      const body = { spec: { taints, unschedulable }, status: { allocatable, capacity: allocatable } };
      return labelled(object('Node', `${id}-${at}`, undefined, body), {
        ...labels,
        trial: id,
        [host]: `${id}-${at}`,
        ...(each.zone && { [zone]: each.zone }),
      });
    }),
    others: [
      ...drawn.nodes.flatMap(({ busy }, at) =>
        busy
          ? other(`${id}-${at}`, 'default', busy, {
              nodeName: `${id}-${at}`,
              priorityClassName: 'system-node-critical',
            })
          : [],
      ),
      ...(drawn.quota && drawn.hasNeighbour
        ? [other('neighbour', id, '100m', { schedulingGates: [{ name: 'wait' }] })]
        : []),
    ],
    limits: [
      ...limits.map((each, at) => object('LimitRange', `limits-${at}`, id, { spec: { limits: [each] } })),
      ...(drawn.quota ? [object('ResourceQuota', 'quota', id, { spec: drawn.quota })] : []),
    ],
  };
}

export type PlacementTrial = ReturnType<typeof placementTrial>;

const some = (...items: string[]) => fc.subarray(items, { minLength: 1 });

const rule = fc.record({
  apiGroups: fc.oneof(
    some('', 'discovery.k8s.io', 'multicluster.x-k8s.io', 'apps'),
    anyOf(['*'], ['core'], ['']),
  ),
  resources: fc.oneof(
    some('services', 'namespaces', 'pods', 'endpoints', 'endpointslices', 'serviceimports'),
    anyOf(['*'], ['Services', 'pods/*', '*/status']),
  ),
  verbs: fc.oneof(some('get', 'list', 'watch'), anyOf(['*'], ['list', 'watch'])),
  resourceNames: rarely(anyOf(['kube-dns'], ['*'], ['']), 6),
});

export function permissionTrial(seed: number, index: number) {
  const id = `r${index}`;
  const tier = anyOf({ [id]: 'a' }, { [id]: 'b' });
  const subject = anyOf(
    ...[id, id, id, 'default'].map((namespace) => ({ kind: 'ServiceAccount', name: 'coredns', namespace })),
    { kind: 'ServiceAccount', name: 'default', namespace: id },
    ...[`system:serviceaccount:${id}:coredns`, 'coredns', `system:serviceaccounts:${id}`].flatMap((name) => [
      { kind: 'User', name },
      { kind: 'Group', name },
    ]),
  );
  const selectors = upTo(
    2,
    fc.oneof(
      fc.record({ matchLabels: tier }),
      anyOf({ matchExpressions: [{ key: id, operator: 'In', values: ['b'] }] }),
    ),
    1,
  );
  const { roles, bindings } = sample(
    fc.record({
      roles: upTo(
        4,
        fc.record({
          labels: rarely(tier, 2),
          rules: upTo(3, rule, 1),
          aggregationRule: rarely(fc.record({ clusterRoleSelectors: selectors })),
        }),
        2,
      ),
      bindings: upTo(
        3,
        fc.record({
          role: anyOf(...[0, 0, 1, 1, 2, 3].map((at) => `${id}-${at}`), 'view', 'system:kube-dns'),
          subjects: upTo(2, subject, 1),
          namespace: rarely(anyOf(id), 6),
        }),
        1,
      ),
    }),
    seed,
    index,
  );
  return {
    id,
    deployment: deploymentIn(id, { serviceAccountName: 'coredns' }),
    objects: [
      ...roles.map(({ labels, ...body }, at) =>
        labelled(object('ClusterRole', `${id}-${at}`, undefined, body), labels),
      ),
      ...bindings.map(({ role, subjects, namespace }, at) =>
        object(namespace ? 'RoleBinding' : 'ClusterRoleBinding', `${id}-${at}`, namespace, {
          roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role },
          subjects,
        }),
      ),
    ],
  };
}

export type PermissionTrial = ReturnType<typeof permissionTrial>;
