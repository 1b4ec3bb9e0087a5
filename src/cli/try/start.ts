// Follows the trial's pod from the scheduler to its readiness, and says in Kubernetes' words where it stopped.
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod/mini';
import type { KubeApi } from '../../cluster/api.js';
import { inNamespace, itemLister } from '../../cluster/items.js';
import { podPath, readLastLines } from '../../cluster/pod-logs.js';
import { isReady, type ListedPod, podObstacle, podSchema } from '../../cluster/rollouts.js';
import { optionalNumber, optionalText } from '../../kube/fields.js';
import { PULL_FAILURES } from '../../model/observations.js';
import { abridged } from '../../text/abridged.js';
import { InputError } from '../../text/errors.js';
import { READ_DEADLINE_MS } from '../environment.js';
import type { Trial } from './objects.js';

export const STAGES = ['admitted', 'placed', 'pulled', 'started', 'ready'] as const;
export type Stage = (typeof STAGES)[number];

const PAUSE_MS = 300;
const LOG_LINES = 5;
// The kubelet's first tries at a volume often fail while its cache fills. The fourth comes after 3.5 s.
const LASTING_WARNINGS = 4;

export interface StartFailure {
  readonly stage: Stage;
  readonly cause: string;
  /** The end of the container's log. */
  readonly log: readonly string[];
}

const eventSchema = z.object({ reason: optionalText, message: optionalText, count: optionalNumber });

/** How many of the stages it has passed. */
function stagesPassed(pod: ListedPod): number {
  const { conditions, containerStatuses: containers } = pod.status;
  if (isReady(pod)) return STAGES.length;
  const all = (test: (container: (typeof containers)[number]) => unknown) =>
    containers.length > 0 && containers.every(test);
  if (all(({ state }) => state?.running)) return STAGES.indexOf('ready');
  if (all(({ state }) => state?.running ?? state?.terminated)) return STAGES.indexOf('started');
  const isPlaced = conditions.some(({ type, status }) => type === 'PodScheduled' && status === 'True');
  return STAGES.indexOf(isPlaced ? 'pulled' : 'placed');
}

export class PodStart {
  readonly #api: KubeApi;
  readonly #trial: Trial;
  readonly #container: string;

  constructor(api: KubeApi, trial: Trial, container: string) {
    this.#api = api;
    this.#trial = trial;
    this.#container = container;
  }

  /** Undefined once it is ready. `onPassed` gets the number of stages that it has passed. */
  async follow(
    seconds: number,
    signal: AbortSignal,
    onPassed: (count: number) => void,
  ): Promise<StartFailure | undefined> {
    const end = performance.now() + seconds * 1000;
    for (;;) {
      const pod = await this.#read();
      const passed = stagesPassed(pod);
      const stage = STAGES[passed];
      const failure =
        stage && (await this.#failureOf(pod, stage, performance.now() >= end ? seconds : undefined));
      // Until it is ready, the process may still exit, and then it did not start.
      onPassed(stage === 'ready' && failure?.stage !== 'ready' ? passed - 1 : passed);
      if (stage === undefined || failure) return failure;
      await sleep(PAUSE_MS, undefined, { signal });
    }
  }

  async #read(): Promise<ListedPod> {
    const result = await this.#api.request({
      method: 'GET',
      path: podPath(this.#trial),
      deadlineMs: READ_DEADLINE_MS,
    });
    if (!result.ok) throw new InputError(`cannot read the trial's pod: ${result.reason}`);
    return podSchema.parse(result.body);
  }

  async #failureOf(
    pod: ListedPod,
    stage: Stage,
    waitedSeconds: number | undefined,
  ): Promise<StartFailure | undefined> {
    const { phase, reason, message, containerStatuses, initContainerStatuses } = pod.status;
    const ended = [
      ...initContainerStatuses.filter(({ state }) => state?.terminated?.exitCode),
      ...containerStatuses,
    ].find(({ state }) => state?.terminated);
    const said = (...parts: (string | undefined)[]) => abridged(parts.filter(Boolean).join(': '));
    // The kubelet itself refused or evicted it.
    if (phase === 'Failed' && reason !== undefined) return { stage, cause: said(reason, message), log: [] };
    if (ended?.state?.terminated) {
      const { exitCode, ...end } = ended.state.terminated;
      const cause = said(`container ${ended.name} exited with ${exitCode}`, end.reason, end.message);
      return { stage: 'started', cause, log: await this.log(ended.name) };
    }
    const obstacle = podObstacle(pod);
    // A slow start is for --timeout to judge.
    if (obstacle && obstacle.isSlowStart !== true && (obstacle.isLasting || waitedSeconds !== undefined)) {
      const isPastPull = stage === 'pulled' && !PULL_FAILURES.includes(obstacle.reason);
      return {
        stage: isPastPull ? 'started' : stage,
        cause: said(obstacle.reason, obstacle.detail),
        log: [],
      };
    }
    return this.#stall(stage, waitedSeconds);
  }

  /** A volume or a sandbox that cannot be set up shows only in Events. */
  async #stall(stage: Stage, waitedSeconds: number | undefined): Promise<StartFailure | undefined> {
    const { namespace, name } = this.#trial;
    const query = { fieldSelector: `involvedObject.name=${name},involvedObject.kind=Pod,type=Warning` };
    const read = await itemLister(this.#api, READ_DEADLINE_MS)(
      { path: inNamespace('/api/v1', namespace, 'events'), query },
      eventSchema,
    );
    const [warning] = (read.ok ? read.value : []).sort((a, b) => (b.count ?? 0) - (a.count ?? 0));
    const said = warning && abridged(`${warning.reason ?? ''}: ${warning.message ?? ''}`);
    if (said !== undefined && stage === 'pulled' && (warning?.count ?? 0) >= LASTING_WARNINGS)
      return { stage: 'started', cause: said, log: [] };
    if (waitedSeconds === undefined) return undefined;
    const cause = [`not within ${waitedSeconds} s`, said].filter(Boolean).join('. ');
    return { stage, cause, log: stage === 'ready' ? await this.log() : [] };
  }

  async log(container = this.#container): Promise<string[]> {
    const reader = { api: this.#api, deadlineMs: READ_DEADLINE_MS };
    return (await readLastLines(reader, { ...this.#trial, container }, LOG_LINES)).map(abridged);
  }
}
