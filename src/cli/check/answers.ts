// What `diff` would say about each set of objects whose earlier state is known.
import { dirname } from 'node:path';
import { isAround } from '../../manifests/decode.js';
import { changesBetween, isUnchanged } from '../diff/changes.js';
import { installerOf } from './candidate.js';
import { type CheckContext, objectsAfter, proposalOf } from './judge.js';
import type { AnswerChanges } from './report.js';
import type { AppliedSet } from './sets.js';

/** Undefined if there was nothing to compare. */
export function answerChanges(
  sets: readonly AppliedSet[],
  checking: CheckContext,
): AnswerChanges[] | undefined {
  const compared = sets.flatMap((set) => {
    const first = set.members.find(({ write }) => !isAround(write.object));
    if (first === undefined || installerOf(first)?.isImageOnly || set.build?.isBase === true) return [];
    const { change, settings } = proposalOf(set, checking);
    const { cluster, corednsVersion } = change;
    const context = { settings, kubernetes: cluster.kubernetes, corednsVersion };
    const servers = changesBetween(cluster.objects, objectsAfter(change), context);
    if (servers.every(({ before }) => before === undefined)) return [];
    const path =
      set.members.every(({ file }) => file === first.file) && !set.build ? first.file : dirname(first.file);
    return { path, servers: servers.filter((server) => !isUnchanged(server)) };
  });
  return compared.length === 0 ? undefined : compared.filter(({ servers }) => servers.length > 0);
}
