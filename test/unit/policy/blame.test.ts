// Each excuse has a case that it lets off, and for each of its conditions a case in which only that one fails.
import { describe, expect, it } from 'vitest';
import { corednsConfigMap, corefile } from '../../../scripts/lab/objects.js';
import { fingerprintOf } from '../../../src/kube/fingerprint.js';
import { objectKey } from '../../../src/kube/types.js';
import { EXCUSES } from '../../../src/policy/blame/excuses.js';
import { fingerprintsOf } from '../../../src/policy/blame/history.js';
import { judgeChange, standingState } from '../../../src/policy/evaluate.js';
import { BOTH_CONTROL_PLANES, tenantControlPlane, withMetadata } from '../../support/control-planes.js';
import { decoded, deployment, dnsService, named, settingsOf, viewOf } from '../../support/engine.js';

const KUBERNETES = '1.34.3';
const TODAY = '2027-01-15';

const [OLDER, NEWER, REFUSED, OTHER_REFUSED] = ['1.12.1', '1.12.4', '1.11.3', '1.11.1'].map((each) =>
  deployment(each),
);
const CRASHING = deployment('1.12.1', ({ container }) => container.args.push('-bogus'));
const ROLLING = { ...NEWER, status: { replicas: 3, updatedReplicas: 1 } };
const settled = (object) => ({
  ...withMetadata(object, { generation: 1 }),
  status: { observedGeneration: 1, replicas: 2, updatedReplicas: 2, availableReplicas: 2 },
});
const UNLISTED = deployment('example.com/coredns:v1.12.1');
const ALLOWLIST = { images: { allow: ['registry.k8s.io'] } };

const config = (options?) => corednsConfigMap(corefile(options));
const [PLAIN, LOGGING, TYPO] = [config(), config({ plugins: ['log'] }), config({ plugins: ['lgo'] })];
const NEEDS_NEWER = config({ kubernetes: ['startup_timeout 10s'] });
const NO_SERVICES = corednsConfigMap(corefile().replace(/ {4}kubernetes[^}]*\}\n/, ''));
const LOOPING = corefile().replace('/etc/resolv.conf', '127.0.0.1');

const SERVICE = dnsService();
const ELSEWHERE = { ...SERVICE, spec: { ...SERVICE.spec, selector: { app: 'other' } } };
const TENANT = tenantControlPlane('v1.32.3', {
  imageRepository: 'registry.k8s.io/coredns',
  imageTag: 'v1.9.3',
});

const byUndo = (object) =>
  withMetadata(object, {
    managedFields: [
      {
        manager: 'kubectl',
        operation: 'Update',
        fieldsV1: {
          'f:spec': {
            'f:template': { 'f:spec': { 'f:containers': { 'k:{"name":"coredns"}': { 'f:image': {} } } } },
          },
        },
      },
    ],
  });
const UNLISTED_HISTORY = { unread: new Map([['ReplicaSet/kube-system/*', 'too many requests']]) };

const formOf = (raw) => ({ key: objectKey(decoded(raw)), fingerprint: fingerprintOf(decoded(raw)) });

/** The first object, as the guard remembers its deletion from a cluster that held them all. */
function deletionFrom(objects, details = {}) {
  const { faults, works } = standingState(viewOf(KUBERNETES, objects), settingsOf());
  const image = objects[0].spec?.template?.spec.containers[0].image;
  return { ...formOf(objects[0]), faults, worked: works, image, isRecent: true, ...details };
}

/** `worked` lists whole states, oldest first. */
const history = (condition, worked, rest = {}) => ({
  history: {
    condition,
    lastKnownGood: worked.map((objects) => fingerprintsOf(objects.map(decoded))),
    deleted: [],
    ...rest,
  },
});
const after = (...deleted) => history('incomplete', [], { deleted });
const stale = (...details) => ({ ...history(...details), isStale: true });

const exception = (until) => ({
  exceptions: [{ rule: 'version-match', object: 'Deployment/kube-system/coredns', reason: 'tested', until }],
});
const REMOVAL = { deletes: [decoded(OLDER)], policy: { rules: { 'dns-removal': 'deny' } } };
const EKS = { policy: { distribution: 'eks' } };

// Each is: what happens, the rule, its outcome, the write, the stored objects, and the rest.
const CASES = [
  ['a new fault', 'version-match', 'denied', REFUSED, [OLDER, PLAIN]],
  [
    'a rule set to warn',
    'version-match',
    'harmless',
    REFUSED,
    [OLDER, PLAIN],
    { policy: { rules: { 'version-match': 'warn' } } },
  ],
  [
    'a fault that a custom build may not have',
    'corefile-syntax',
    'harmless',
    TYPO,
    [deployment('coredns/coredns:latest'), PLAIN],
  ],
  [
    'a Service that stays on the node',
    'dns-service',
    'harmless',
    { ...SERVICE, spec: { ...SERVICE.spec, internalTrafficPolicy: 'Local' } },
    [OLDER, PLAIN, SERVICE],
  ],

  ['a first Service that selects nothing', 'dns-service', 'harmless', ELSEWHERE, [OLDER, PLAIN]],
  [
    'that in place of one that worked',
    'dns-service',
    'denied',
    ELSEWHERE,
    [OLDER, PLAIN],
    { view: after(deletionFrom([SERVICE, OLDER, PLAIN])) },
  ],
  [
    'that in place of one that did not',
    'dns-service',
    'harmless',
    ELSEWHERE,
    [OLDER, PLAIN],
    { view: after(deletionFrom([SERVICE, OLDER, TYPO])) },
  ],

  ['a first Corefile that resolves no Service', 'cluster-dns', 'denied', NO_SERVICES, [OLDER, SERVICE]],
  ['that with no Deployment', 'cluster-dns', 'denied', NO_SERVICES, []],
  ['that as a bare Corefile', 'cluster-dns', 'harmless', NO_SERVICES, [], { origin: 'corefile' }],
  [
    'a bare Corefile in place of one that works',
    'cluster-dns',
    'denied',
    NO_SERVICES,
    [OLDER, PLAIN],
    { origin: 'corefile' },
  ],
  ['a bare Corefile with a typo', 'corefile-syntax', 'denied', TYPO, [OLDER], { origin: 'corefile' }],
  [
    'a first server for a Corefile that resolves no Service',
    'cluster-dns',
    'inherited',
    OLDER,
    [NO_SERVICES],
  ],
  ['a first server for a Corefile with a typo', 'corefile-syntax', 'denied', OLDER, [TYPO]],
  [
    'a server that moves to a Corefile that resolves no Service',
    'cluster-dns',
    'denied',
    deployment('1.12.1', ({ pod }) => (pod.volumes[0].configMap.name = 'other')),
    [OLDER, PLAIN, named('other', NO_SERVICES)],
  ],

  ['a fault that is there already', 'version-match', 'inherited', REFUSED, [REFUSED, PLAIN]],
  ['another fault of that rule', 'version-match', 'denied', OTHER_REFUSED, [REFUSED, PLAIN]],
  [
    'a doubt that stays one',
    'corefile-syntax',
    'inherited',
    TYPO,
    [deployment('coredns/coredns:latest'), TYPO],
  ],
  [
    'a doubt that becomes certain',
    'corefile-syntax',
    'denied',
    OLDER,
    [deployment('coredns/coredns:latest'), TYPO],
  ],
  [
    'a loop behind the typo that is mended',
    'corefile-loop',
    'inherited',
    corednsConfigMap(LOOPING),
    [OLDER, corednsConfigMap(LOOPING.replace('forward', 'foward'))],
  ],
  [
    'a fault that the deleted object had',
    'pod-start',
    'inherited',
    CRASHING,
    [PLAIN],
    { view: after(deletionFrom([CRASHING, PLAIN])) },
  ],
  [
    'one that it had not',
    'pod-start',
    'denied',
    CRASHING,
    [PLAIN],
    { view: after(deletionFrom([OLDER, PLAIN])) },
  ],
  ['a new tenant', 'version-match', 'denied', TENANT, [], { policy: BOTH_CONTROL_PLANES }],
  [
    "a provider's copy of it",
    'version-match',
    'inherited',
    withMetadata(TENANT, { ownerReferences: [{ kind: 'KamajiControlPlane', name: 'tenant' }] }),
    [],
    { policy: BOTH_CONTROL_PLANES },
  ],

  ['an undo', 'version-match', 'excused', byUndo(REFUSED), [OLDER, PLAIN], { view: UNLISTED_HISTORY }],
  [
    'an undo to an image that cannot start the Corefile',
    'corefile-version',
    'denied',
    byUndo(OLDER),
    [NEWER, NEEDS_NEWER],
    { view: UNLISTED_HISTORY },
  ],
  [
    "a platform's short step forward",
    'version-match',
    'excused',
    deployment('1.9.3'),
    [deployment('1.8.7'), PLAIN],
    EKS,
  ],
  ['its step back', 'version-match', 'denied', deployment('1.8.7'), [deployment('1.9.3'), PLAIN], EKS],
  [
    'its step forward to an unlisted image',
    'image-allowlist',
    'denied',
    UNLISTED,
    [REFUSED, PLAIN],
    { policy: { ...EKS.policy, ...ALLOWLIST } },
  ],
  [
    'its step forward under a strict policy',
    'version-match',
    'denied',
    deployment('1.9.3'),
    [deployment('1.8.7'), PLAIN],
    { policy: { ...EKS.policy, version: { match: 'exact' } } },
  ],
  [
    'a short step forward on kubeadm',
    'version-match',
    'denied',
    REFUSED,
    [OTHER_REFUSED, PLAIN],
    { policy: { version: { match: 'newer' } } },
  ],
  ['an exception', 'version-match', 'harmless', REFUSED, [OLDER, PLAIN], { policy: exception(TODAY) }],
  [
    'one that has ended',
    'version-match',
    'denied',
    REFUSED,
    [OLDER, PLAIN],
    { policy: exception('2027-01-14') },
  ],

  [
    'a deletion',
    'dns-removal',
    'denied',
    undefined,
    [OLDER, PLAIN, SERVICE],
    { ...REMOVAL, deletedBy: 'alice' },
  ],
  [
    "the garbage collector's",
    'dns-removal',
    'clean-up',
    undefined,
    [OLDER, PLAIN, SERVICE],
    { ...REMOVAL, deletedBy: 'system:serviceaccount:kube-system:generic-garbage-collector' },
  ],
  [
    'a writer that would uninstall',
    'version-match',
    'writer-would-uninstall',
    REFUSED,
    [OLDER, PLAIN],
    { uninstallsIfDenied: true },
  ],
  [
    'half of a restore',
    'corefile-version',
    'restore',
    NEEDS_NEWER,
    [OLDER, PLAIN],
    { restoresKeptState: true },
  ],

  [
    'the last state that worked, during an outage',
    'corefile-version',
    'last-known-good',
    NEEDS_NEWER,
    [OLDER, TYPO],
    { view: history('broken', [[OLDER, NEEDS_NEWER]]) },
  ],
  [
    'that while DNS works',
    'corefile-version',
    'denied',
    NEEDS_NEWER,
    [OLDER, PLAIN],
    { view: history('working', [[OLDER, NEEDS_NEWER]]) },
  ],
  [
    'half of it, beside another image',
    'corefile-version',
    'denied',
    NEEDS_NEWER,
    [OLDER, TYPO],
    { view: history('broken', [[NEWER, NEEDS_NEWER]]) },
  ],
  [
    'an image that worked once, during an outage',
    'version-match',
    'repair',
    REFUSED,
    [CRASHING, PLAIN],
    {
      view: history('broken', [
        [REFUSED, PLAIN],
        [OLDER, PLAIN],
      ]),
    },
  ],
  [
    'one that never did',
    'version-match',
    'denied',
    REFUSED,
    [CRASHING, PLAIN],
    { view: history('broken', [[OLDER, PLAIN]]) },
  ],
  [
    'the image that worked last, while the Corefile is gone',
    'version-match',
    'last-known-good',
    REFUSED,
    [OLDER],
    { view: history('incomplete', [[REFUSED, PLAIN]]) },
  ],
  [
    'an earlier one then',
    'version-match',
    'denied',
    REFUSED,
    [OLDER],
    {
      view: history('incomplete', [
        [REFUSED, PLAIN],
        [OLDER, PLAIN],
      ]),
    },
  ],

  [
    'a refused version after a forced replace',
    'version-match',
    'dns-is-down',
    REFUSED,
    [PLAIN],
    { view: after(deletionFrom([OLDER, PLAIN])) },
  ],
  [
    'that beside a server with no replicas',
    'version-match',
    'dns-is-down',
    REFUSED,
    [
      PLAIN,
      named(
        'spare',
        deployment('1.12.1', ({ object }) => (object.spec.replicas = 0)),
      ),
    ],
    { view: after(deletionFrom([OLDER, PLAIN])) },
  ],
  [
    'that beside another server',
    'version-match',
    'denied',
    REFUSED,
    [PLAIN, named('spare', OLDER)],
    { view: after(deletionFrom([OLDER, PLAIN])) },
  ],
  [
    'that hours later',
    'version-match',
    'denied',
    REFUSED,
    [PLAIN],
    { view: after(deletionFrom([OLDER, PLAIN], { isRecent: false })) },
  ],
  [
    'that after only the ConfigMap was deleted',
    'version-match',
    'denied',
    REFUSED,
    [],
    { view: after(deletionFrom([PLAIN, OLDER])) },
  ],
  [
    'an unlisted image after a forced replace',
    'image-allowlist',
    'denied',
    UNLISTED,
    [PLAIN],
    { policy: ALLOWLIST, view: after(deletionFrom([OLDER, PLAIN])) },
  ],
  [
    'an update of a server with no replicas then',
    'version-match',
    'denied',
    REFUSED,
    [deployment('1.12.1', ({ object }) => (object.spec.replicas = 0)), PLAIN],
    { view: after(deletionFrom([named('spare', OLDER), PLAIN])) },
  ],

  [
    'unread: a new Corefile',
    undefined,
    'undecided',
    LOGGING,
    [OLDER, PLAIN],
    { view: stale('working', [[OLDER, PLAIN]]) },
  ],
  [
    'unread: one that is bad by itself',
    'corefile-syntax',
    'denied',
    TYPO,
    [OLDER, PLAIN],
    { view: stale('working', [[OLDER, PLAIN]]) },
  ],
  [
    'unread: one that is bad beside the snapshot',
    'corefile-version',
    'excused',
    NEEDS_NEWER,
    [OLDER, PLAIN],
    { view: stale('working', [[OLDER, PLAIN]]) },
  ],
  [
    'unread: the Corefile that worked last',
    'corefile-version',
    'stale-last-known-good',
    NEEDS_NEWER,
    [OLDER, PLAIN],
    { view: stale('working', [[NEWER, NEEDS_NEWER]]) },
  ],
  [
    'unread: a refused image that worked last',
    'version-match',
    'denied',
    REFUSED,
    [settled(OLDER), PLAIN],
    { view: stale('working', [[REFUSED, PLAIN]]) },
  ],
  [
    'unread: that in place of an unfinished rollout',
    'version-match',
    'stale-last-known-good',
    REFUSED,
    [ROLLING, PLAIN],
    { view: stale('working', [[REFUSED, PLAIN]]) },
  ],
  [
    'unread: that in place of nothing',
    'version-match',
    'stale-last-known-good',
    REFUSED,
    [PLAIN],
    { view: stale('working', [[REFUSED, PLAIN]]) },
  ],
  [
    'unread: an object as it was deleted',
    undefined,
    'stale-put-back',
    LOGGING,
    [OLDER],
    { view: stale('incomplete', [], { deleted: [deletionFrom([LOGGING, OLDER])] }) },
  ],
  [
    'unread: that over a newer one',
    undefined,
    'undecided',
    LOGGING,
    [OLDER, PLAIN],
    { view: stale('working', [], { deleted: [deletionFrom([LOGGING, OLDER])] }) },
  ],
  [
    'unread: an object as it was last admitted',
    undefined,
    'stale-put-back',
    LOGGING,
    [OLDER, PLAIN],
    { view: stale('working', [], { pending: formOf(LOGGING) }) },
  ],
  [
    'unread: another form of it',
    undefined,
    'undecided',
    NEWER,
    [OLDER, PLAIN],
    { view: stale('working', [], { pending: formOf(REFUSED) }) },
  ],
  [
    'unread: a bad one that was forced through',
    'corefile-syntax',
    'denied',
    TYPO,
    [OLDER, PLAIN],
    { view: stale('working', [], { pending: formOf(TYPO) }) },
  ],
  [
    'unread: an earlier Corefile, during an outage',
    'corefile-version',
    'stale-repair',
    NEEDS_NEWER,
    [OLDER, TYPO],
    {
      view: stale('broken', [
        [NEWER, NEEDS_NEWER],
        [OLDER, PLAIN],
      ]),
    },
  ],
  [
    'unread: a new one then',
    undefined,
    'undecided',
    LOGGING,
    [OLDER, TYPO],
    { view: stale('broken', [[OLDER, PLAIN]]) },
  ],
  [
    'unread: an earlier refused image that cannot start the Corefile',
    'version-match',
    'excused',
    REFUSED,
    [settled(deployment('1.12.4', ({ container }) => container.args.push('-bogus'))), NEEDS_NEWER],
    {
      view: stale('broken', [
        [REFUSED, PLAIN],
        [NEWER, NEEDS_NEWER],
      ]),
    },
  ],
  [
    'unread: an earlier image',
    undefined,
    'stale-return',
    OLDER,
    [NEWER, PLAIN],
    {
      view: stale('working', [
        [OLDER, PLAIN],
        [NEWER, PLAIN],
      ]),
    },
  ],
  [
    'unread: that just after its own update',
    undefined,
    'stale-return',
    OLDER,
    [NEWER, PLAIN],
    {
      view: stale(
        'working',
        [
          [OLDER, PLAIN],
          [NEWER, PLAIN],
        ],
        { pending: formOf(REFUSED) },
      ),
    },
  ],
  [
    "unread: that just after the Corefile's",
    undefined,
    'undecided',
    OLDER,
    [NEWER, PLAIN],
    {
      view: stale(
        'working',
        [
          [OLDER, PLAIN],
          [NEWER, PLAIN],
        ],
        { pending: formOf(NEEDS_NEWER) },
      ),
    },
  ],
  [
    'unread: that if the Corefile may return to one that it never met',
    undefined,
    'undecided',
    OLDER,
    [NEWER, PLAIN],
    {
      view: stale('working', [
        [OLDER, PLAIN],
        [NEWER, NEEDS_NEWER],
        [NEWER, PLAIN],
      ]),
    },
  ],
  [
    'unread: that beside a Corefile that it cannot start',
    'corefile-version',
    'excused',
    OLDER,
    [NEWER, NEEDS_NEWER],
    {
      view: stale('working', [
        [OLDER, PLAIN],
        [NEWER, NEEDS_NEWER],
      ]),
    },
  ],
  [
    'unread: that beside one that it never met but can start',
    undefined,
    'stale-return',
    OLDER,
    [NEWER, LOGGING],
    {
      view: stale('working', [
        [OLDER, PLAIN],
        [NEWER, LOGGING],
      ]),
    },
  ],
  [
    'unread: a pair that worked, whatever the rules say',
    'corefile-version',
    'stale-return',
    OLDER,
    [NEWER, NEEDS_NEWER],
    {
      view: stale('working', [
        [OLDER, NEEDS_NEWER],
        [NEWER, NEEDS_NEWER],
      ]),
    },
  ],
  [
    'unread: an earlier refused image',
    'version-match',
    'denied',
    REFUSED,
    [settled(OLDER), PLAIN],
    {
      view: stale('working', [
        [REFUSED, PLAIN],
        [OLDER, PLAIN],
      ]),
    },
  ],

  [
    'an earlier Corefile that the image cannot start, during an outage',
    'corefile-version',
    'denied',
    NEEDS_NEWER,
    [OLDER, TYPO],
    {
      view: history('broken', [
        [NEWER, NEEDS_NEWER],
        [OLDER, PLAIN],
      ]),
    },
  ],
  [
    'a pair that once worked, while DNS works',
    'corefile-version',
    'denied',
    OLDER,
    [NEWER, NEEDS_NEWER],
    {
      view: history('working', [
        [OLDER, NEEDS_NEWER],
        [NEWER, NEEDS_NEWER],
      ]),
    },
  ],
];

function judgementOf([, , , write, live, { policy, view, origin = 'api', ...change } = {}]) {
  const cluster = viewOf(KUBERNETES, live, view);
  const objects = write ? [decoded(write)] : [];
  const writes = objects.map((object) => ({ object, old: cluster.objects.find(object), origin }));
  return judgeChange({ writes, cluster, ...change }, settingsOf(policy), TODAY);
}

function outcomeOf(each) {
  const { findings, excuse } = judgementOf(each);
  const finding = findings.find(({ rule }) => rule === each[1]);
  if (each[1] === undefined) return excuse ?? 'undecided';
  if (finding === undefined) return `only ${findings.map(({ rule }) => rule).join()}`;
  if (excuse !== undefined) return excuse;
  if (finding.severity === 'deny') return 'denied';
  if (!finding.introduced) return 'inherited';
  return finding.standingSeverity === 'deny' ? 'excused' : 'harmless';
}

describe('the list of excuses', () => {
  it.each(CASES)('%s: %s is %s', (...each) => {
    expect(outcomeOf(each)).toBe(each[2]);
  });

  const conditions = EXCUSES.flatMap(({ name, when }) => when.map((_, index) => [name, index, when]));
  const changes = {
    flipped: (holds) => (subject) => !holds(subject),
    'always true': () => () => true,
    'always false': () => () => false,
  };

  // The cases of the stale entries come last, and a search from the right end is soon over.
  const casesFor = (name) => (name.startsWith('stale') ? CASES.toReversed() : CASES);

  it.each(conditions)('needs each condition of %s just as it is (%i)', (name, index, when) => {
    const holds = when[index];
    const unnoticed = Object.keys(changes).filter((change) => {
      when[index] = changes[change](holds);
      try {
        return casesFor(name).every((each) => outcomeOf(each) === each[2]);
      } catch {
        // Without isStale, the judging of a write by itself never ends.
        return false;
      } finally {
        when[index] = holds;
      }
    });
    expect(unnoticed).toEqual([]);
  });
});

describe('a denial half way through a forced replace', () => {
  it.each([
    [CRASHING, [PLAIN, SERVICE], OLDER, 'DNS is down, since its last server was deleted.'],
    [ELSEWHERE, [OLDER, PLAIN], SERVICE, 'DNS is down, since this Service was deleted.'],
    [TYPO, [OLDER, SERVICE], PLAIN, 'This ConfigMap was deleted, so DNS is down once its pods restart.'],
  ])('says what has happened, and names restore (%#)', (write, live, gone, text) => {
    const { findings } = judgementOf([
      '',
      '',
      '',
      write,
      live,
      { view: after(deletionFrom([gone, ...live])) },
    ]);
    expect(findings[0].message).toContain(`${text} To put back what worked: coredns-guard restore`);
  });
});
