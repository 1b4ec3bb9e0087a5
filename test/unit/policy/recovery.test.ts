import { describe, expect, it } from 'vitest';
import { corednsConfigMap, corefile } from '../../../scripts/lab/objects.js';
import { SURROUNDING_KINDS } from '../../../src/kube/kinds/index.js';
import { collectionKey } from '../../../src/kube/was-read.js';
import { worldOf } from '../../../src/model/world.js';
import { standingFindings } from '../../../src/policy/evaluate.js';
import { recoveryOf } from '../../../src/policy/recovery.js';
import { ANY_VERSION, named, settingsOf, viewOf } from '../../support/engine.js';
import { BINDING, clusterWith, coredns, node, quota, serving, taint } from '../../support/surroundings.js';

function recovery(live, { dryRun, unread = [], policy = ANY_VERSION } = {}) {
  const listed = new Set(
    SURROUNDING_KINDS.filter((kind) => !unread.includes(kind)).map((kind) => collectionKey(kind)),
  );
  const [view, settings] = [viewOf(undefined, live, { listed }), settingsOf(policy)];
  const dryRuns = dryRun && new Map([['Deployment/kube-system/coredns', dryRun]]);
  const { answer, detail } = recoveryOf(worldOf(settings, view), standingFindings(view, settings), dryRuns);
  return `${answer}. ${detail}`;
}

const REFUSED = { dryRun: { outcome: 'refused', reason: 'violates PodSecurity' } };
const UNPLACEABLE = serving(coredns({ nodeSelector: { pool: 'dns' } }));

describe('would DNS come back?', () => {
  it.each([
    [clusterWith(), {}, /^yes\. The next pod of kube-system\/coredns fits/],
    [clusterWith(), { dryRun: { outcome: 'admitted' } }, /^yes\..*admitted in a dry run/],
    [clusterWith(quota({ pods: 1 })), {}, /^yes/],
    [clusterWith(), { policy: { version: { allow: '1.12' } } }, /^yes/],
    [clusterWith(UNPLACEABLE, named('second', serving())), {}, /^yes.*kube-system\/second/],
    [clusterWith(node('a', taint('gpu'))), {}, /^no\. No node can take/],
    [clusterWith(node('a', taint('gpu'))), { policy: { rules: { 'pod-placement': 'off' } } }, /^no/],
    [clusterWith().filter((each) => each !== BINDING), {}, /^no\..*kubectl create clusterrolebinding/],
    [clusterWith(corednsConfigMap(corefile({ plugins: ['loadbalence'] }))), {}, /^no\. \[corefile-syntax\]/],
    [clusterWith(coredns({ spec: { replicas: 0 } })), {}, /^no\..*scaled to zero/],
    [clusterWith(), REFUSED, /^no\..*violates PodSecurity/],
    [clusterWith(quota({ pods: 5 }, { used: { pods: 5 } })), REFUSED, /^unknown\..*a quota has no room/],
    [
      clusterWith().filter(({ kind }) => kind !== 'ServiceAccount'),
      REFUSED,
      /^unknown\..*no ServiceAccount yet/,
    ],
    [clusterWith(), { dryRun: { outcome: 'unknown', reason: 'you may not' } }, /^unknown\..*you may not/],
    [
      clusterWith({ ...UNPLACEABLE, status: { replicas: 3, updatedReplicas: 1, availableReplicas: 1 } }),
      {},
      /^unknown\. Only from the template/,
    ],
    [
      clusterWith(),
      { unread: ['Node', 'ClusterRole', 'LimitRange'] },
      /^unknown\..*a node for it, its permissions and whether it is admitted/,
    ],
    [[], {}, /^unknown\. No CoreDNS/],
  ])('case %#', (live, options, answer) => expect(recovery(live, options)).toMatch(answer));
});
