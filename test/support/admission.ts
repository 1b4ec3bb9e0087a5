import { Guard } from '../../src/admission/guard.js';
import { respond } from '../../src/admission/response.js';
import { decodeReview } from '../../src/admission/review.js';
import { stepsOf } from '../../src/kube/fields.js';
import { settingsOf, viewOf } from './engine.js';

/** A Guard on a cluster that the test can change, and whose reads it can count. */
export function admission({ policy, kubernetes, live, links } = {}) {
  const settings = settingsOf(policy);
  const cluster = {
    view: viewOf(kubernetes, live),
    fresh: undefined,
    failure: undefined,
    permission: 'refused',
    reads: [],
    snapshot: () => cluster.view,
    async readFresh(read) {
      cluster.reads.push(read);
      return {
        view: cluster.fresh ?? cluster.view,
        failure: cluster.failure,
        unanswered: cluster.unanswered,
      };
    },
    mayBreakGlass: async () => cluster.permission,
  };
  const guard = new Guard(settings, cluster, links);
  const ask =
    (webhook) =>
    async (body, details = {}) => {
      const review = decodeReview(JSON.parse(JSON.stringify(body)));
      const { signal } = new AbortController();
      const call = { caller: 'api-server', readMs: 1000, holdsBreakGlass: false, signal, ...details };
      return respond(review, await guard[webhook](review, call), settings).response;
    };
  return { cluster, guard, validate: ask('validate'), mutate: ask('mutate') };
}

export const patchOf = ({ patch }) =>
  patch === undefined ? [] : JSON.parse(Buffer.from(patch, 'base64').toString());

/** Throws on a missing parent, as the API server would reject the write. */
export function applyPatch(object, response) {
  const copy = JSON.parse(JSON.stringify(object));
  for (const { op, path, value } of patchOf(response)) {
    const steps = stepsOf(path);
    const parent = steps.slice(0, -1).reduce((node, step) => node[step], copy);
    if (op === 'remove') delete parent[steps.at(-1)];
    else parent[steps.at(-1)] = value;
  }
  return copy;
}
