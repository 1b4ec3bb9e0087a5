// Where a running guard's policy comes from: a file, or the chart's ConfigMap.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { EventRecorder } from '../audit/events.js';
import type { KubeApi } from '../cluster/api.js';
import { systemClock } from '../cluster/clock.js';
import { inNamespace } from '../cluster/items.js';
import {
  POLICY_IN_FORCE_ANNOTATION,
  POLICY_KEY,
  type PolicyConfigMap,
  policyConfigMap,
} from '../cluster/policy-config-map.js';
import { type ObjectPlace, pathOf, watchObject } from '../cluster/watch-object.js';
import type { ObjectId } from '../kube/types.js';
import { readText } from '../manifests/read-text.js';
import { messageOf } from '../text/errors.js';
import { FIELD_MANAGER } from '../tls/api-call.js';
import { ProblemLog } from '../tls/problem-log.js';
import type { Policy, PolicyOutcome, PolicySource, PolicyText } from './policy-reload.js';

const FILE_POLL_MS = 500;
const FIRST_READ_MS = 5000;
const RETRY_MS = 5000;

type Parse = PolicySource['parse'];

/** Polled, because the kubelet updates a mounted file by swapping a symbolic link, which a watch misses. */
export function policyFileSource(path: string, parse: Parse): PolicySource {
  function read(): PolicyText {
    try {
      return readText(path);
    } catch (error) {
      return { fault: messageOf(error) };
    }
  }
  return {
    parse,
    follow(onText, stop) {
      let earlier: string | undefined;
      const stopPolling = systemClock.repeat(FILE_POLL_MS, () => {
        const text = read();
        const seen = JSON.stringify(text);
        // A file that is being saved is empty for a moment, and an empty policy is a valid one.
        if (seen === earlier) onText(text);
        earlier = seen;
        return Promise.resolve();
      });
      stop.addEventListener('abort', stopPolling);
    },
  };
}

/** Read through the API, since a mounted ConfigMap lags by a minute, and by another time on each node. */
export class PolicyConfigMapSource implements PolicySource {
  readonly parse: Parse;
  readonly #api: KubeApi;
  readonly #id: ObjectId;
  readonly #place: ObjectPlace;
  readonly #events: EventRecorder;
  readonly #problems: ProblemLog;
  #stored: PolicyConfigMap | undefined;
  #outcome: PolicyOutcome | undefined;
  #annotating = Promise.resolve();

  constructor(api: KubeApi, { namespace, name }: Omit<ObjectId, 'kind'>, parse: Parse, log: Logger) {
    this.parse = parse;
    this.#api = api;
    this.#id = { kind: 'ConfigMap', namespace, name };
    this.#place = { collection: inNamespace('/api/v1', namespace, 'configmaps'), name };
    this.#events = new EventRecorder(api, log);
    this.#problems = new ProblemLog(log);
  }

  /** What a replica starts with: the ConfigMap's policy, or else the last good one that another replica noted. */
  async read(): Promise<Policy | undefined> {
    const path = pathOf(this.#place);
    const result = await this.#api.request({ method: 'GET', path, deadlineMs: FIRST_READ_MS });
    const stored = result.ok ? policyConfigMap.safeParse(result.body).data : undefined;
    for (const text of [stored?.text, stored?.lastGoodText].filter((each) => each !== undefined)) {
      try {
        return { text, settings: this.parse(text) };
      } catch {
        // The watch gives this text again, and its fault is reported then.
      }
    }
    return undefined;
  }

  follow(onText: (text: PolicyText) => void, stop: AbortSignal): void {
    const onObject = (object: unknown) => {
      this.#stored = policyConfigMap.safeParse(object).data;
      const fault = this.#stored
        ? `the ConfigMap has no key ${POLICY_KEY}.`
        : 'the ConfigMap does not exist.';
      onText(this.#stored?.text ?? { fault: `${fault} Put it back.` });
    };
    const onFailure = (reason: string) =>
      this.#problems.report(`Cannot watch the policy, and will try again: ${reason}`);
    watchObject(this.#api, this.#place, { onObject, onFailure }, stop);
  }

  report(outcome: PolicyOutcome): void {
    const { fault, news } = outcome;
    this.#outcome = outcome;
    this.#annotating = this.#annotating.then(() => this.#annotate(outcome));
    if (news === undefined) return;
    void this.#events.record({
      reason: fault === undefined ? 'PolicyApplied' : 'PolicyRefused',
      object: this.#id,
      apiVersion: 'v1',
      uid: this.#stored?.metadata.uid,
      message: news,
      occasion: this.#stored?.metadata.resourceVersion,
    });
  }

  /** Once for each outcome, so that replicas of two releases, of which one refuses the policy, do not contend. */
  async #annotate(outcome: PolicyOutcome): Promise<void> {
    const text = outcome.fault === undefined ? null : outcome.inForce.text;
    while (this.#outcome === outcome && this.#stored !== undefined) {
      const result = await this.#api.request({
        method: 'PATCH',
        path: `${pathOf(this.#place)}?fieldManager=${FIELD_MANAGER}`,
        contentType: 'application/merge-patch+json',
        body: { metadata: { annotations: { [POLICY_IN_FORCE_ANNOTATION]: text } } },
      });
      if (result.ok) return;
      this.#problems.report(`Cannot note the policy in force, and will try again: ${result.reason}`);
      await sleep(RETRY_MS, undefined, { ref: false });
    }
  }
}
