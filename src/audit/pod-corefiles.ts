// Reads in the pods' logs which Corefile each runs, and why one crashed.
import pLimit from 'p-limit';
import type { KubeApi } from '../cluster/api.js';
import { itemLister } from '../cluster/items.js';
import { type LogCursor, type LogReader, readLastLines, readReloadLog } from '../cluster/pod-logs.js';
import { readPods } from '../cluster/rollouts.js';
import type { ObservedPod, PodCorefile } from '../model/observations.js';
import { podCorefile, type StoredCorefile, storedCorefileOf } from '../model/pod-corefile.js';
import type { DnsServer } from '../model/server.js';
import { abridged } from '../text/abridged.js';
import { printable } from '../text/printable.js';

const LOGS_AT_ONCE = 8;

/** Reads each line of a log once, and a log not at all while its pod is known to run the stored Corefile. */
export class PodCorefiles {
  readonly #reader: LogReader;
  readonly #limit = pLimit(LOGS_AT_ONCE);
  /** By the run of a container. */
  readonly #cursors = new Map<string, LogCursor>();
  readonly #lastLines = new Map<string, string | undefined>();

  constructor(reader: LogReader) {
    this.#reader = reader;
  }

  /** The pods, with what their logs say. */
  of(
    pods: readonly ObservedPod[],
    namespace: string,
    stored: StoredCorefile | undefined,
  ): Promise<ObservedPod[]> {
    // Nodes that do not answer must not hold up an audit once for each of their pods.
    const signal = AbortSignal.timeout(this.#reader.deadlineMs);
    const read = async (pod: ObservedPod): Promise<ObservedPod> => {
      if (pod.obstacle?.reason === 'CrashLoopBackOff')
        return { ...pod, lastLine: signal.aborted ? undefined : await this.#lastLineOf(pod, namespace) };
      if (!pod.isRunning || stored === undefined) return pod;
      return { ...pod, corefile: await this.#corefileOf({ ...pod, namespace }, stored, signal) };
    };
    return Promise.all(pods.map((pod) => this.#limit(read, pod)));
  }

  keepOnly(pods: readonly ObservedPod[]): void {
    const runs = new Set(pods.map(({ run }) => run));
    for (const known of [this.#cursors, this.#lastLines])
      for (const run of known.keys()) if (!runs.has(run)) known.delete(run);
  }

  async #lastLineOf(pod: ObservedPod, namespace: string): Promise<string | undefined> {
    const line =
      this.#lastLines.get(pod.run) ?? (await readLastLines(this.#reader, { ...pod, namespace }, 1))[0];
    this.#lastLines.set(pod.run, line);
    return line;
  }

  async #corefileOf(
    pod: ObservedPod & { readonly namespace: string },
    stored: StoredCorefile,
    signal: AbortSignal,
  ): Promise<PodCorefile> {
    const earlier = this.#cursors.get(pod.run);
    const known = podCorefile(stored, pod, earlier?.log ?? 'there was no time to read its log', Date.now());
    // Only a hash is proof. Without one, the log may yet show that a reload failed.
    const isProved = known.state === 'loaded' && (earlier?.log.loaded !== undefined || !stored.hasReload);
    if ((earlier && isProved) || signal.aborted) return known;
    const read = await readReloadLog(this.#reader, pod, earlier);
    if (!read.ok) return earlier ? known : podCorefile(stored, pod, read.reason, Date.now());
    this.#cursors.set(pod.run, read.value);
    return podCorefile(stored, pod, read.value.log, Date.now());
  }
}

/** Completes a sentence about a pod. */
export function corefileText({ state, detail = '' }: PodCorefile): string {
  return {
    loaded: 'runs the stored Corefile',
    waiting: 'is still waiting for the stored Corefile',
    refused: `refused the stored Corefile (${abridged(detail)})`,
    'needs-restart': `needs a restart to load the stored Corefile (${abridged(detail)})`,
    unknown: `is not known to run the stored Corefile (${abridged(detail)})`,
  }[state];
}

/** For a command that describes a stored Corefile: a sentence for each way in which pods do not run it. */
export async function corefileCaveats(
  api: KubeApi,
  server: DnsServer,
  deadlineMs: number,
): Promise<string[]> {
  const read = await readPods(itemLister(api, deadlineMs), server.workload);
  if (!read.ok) return [`Did not check which Corefile the pods run: ${read.reason}`];
  const logs = new PodCorefiles({ api, deadlineMs });
  const pods = await logs.of(read.value.pods, server.workload.namespace, storedCorefileOf(server));
  return [...new Set(pods.map(({ corefile }) => corefile?.state))].flatMap((state) => {
    const [first, ...others] = pods.filter(({ corefile }) => corefile?.state === state);
    if (first?.corefile === undefined || state === 'loaded') return [];
    const more = others.length > 0 ? `, like ${others.length} more` : '';
    return `Pod ${printable(first.name)} ${corefileText(first.corefile)}${more}. It may answer otherwise.`;
  });
}
