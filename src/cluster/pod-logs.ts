// What a CoreDNS container has logged. A log may hold megabytes of queries, so it is read line by line.
import type { ObservedPod } from '../model/observations.js';
import type { ReloadLog } from '../model/pod-corefile.js';
import type { KubeApi } from './api.js';
import { inNamespace } from './items.js';
import type { Read } from './reads.js';

export type LoggingPod = Pick<ObservedPod, 'name' | 'container'> & { readonly namespace: string };

// The kubelet's time stamp, and CoreDNS's own up to 1.6.3. A client can put no text at the start of a line.
const LINE = /^(\S+) (?:\d{4}-\S+ )?(.*)$/s;
// plugin/reload/reload.go, and the banner of coremain/run.go.
const LOADED = /^\[INFO\] plugin\/reload: Running configuration \w+ = ([\da-f]+)/;
const FAILED = /^\[\w+\] plugin\/reload: Corefile (changed but reload|parse) failed: (.*)/s;
const STARTED = /^(?:\[INFO\] )?CoreDNS-\d/;

export const podPath = ({ namespace, name }: Pick<LoggingPod, 'namespace' | 'name'>): string =>
  `${inNamespace('/api/v1', namespace, 'pods')}/${encodeURIComponent(name)}`;

export interface LogReader {
  readonly api: KubeApi;
  readonly deadlineMs: number;
}

async function readLines(
  { api, deadlineMs }: LogReader,
  pod: LoggingPod,
  query: Readonly<Record<string, string>>,
  onLine: (line: string) => void,
): Promise<Read<undefined>> {
  const search = new URLSearchParams({ container: pod.container, ...query }).toString();
  const signal = AbortSignal.timeout(deadlineMs);
  const request = { path: `${podPath(pod)}/log?${search}`, accept: '*/*', isText: true, signal };
  const end = await api.stream(request, (line) => onLine(String(line)));
  if (!end.ok) return end;
  if (signal.aborted) return { ok: false, reason: `its log could not be read within ${deadlineMs} ms` };
  return { ok: true, value: undefined };
}

/** For a container that waits to restart, these are of the run that crashed. None if they cannot be read. */
export async function readLastLines(reader: LogReader, pod: LoggingPod, count: number): Promise<string[]> {
  const lines: string[] = [];
  await readLines(reader, pod, { tailLines: String(count) }, (line) => lines.push(line.trim()));
  return lines;
}

function withLine(log: ReloadLog, text: string, at: number): ReloadLog {
  const [, hash] = LOADED.exec(text) ?? [];
  if (hash !== undefined) return { isWhole: log.isWhole, loaded: { hash, at } };
  const [, step, error] = FAILED.exec(text) ?? [];
  if (error !== undefined)
    return { ...log, failed: { error: error.trim(), at, isParseError: step === 'parse' } };
  return STARTED.test(text) ? { ...log, isWhole: true } : log;
}

/** A log as far as it was read. */
export interface LogCursor {
  readonly log: ReloadLog;
  /** Of the last line. */
  readonly time?: string;
}

/** Goes on from `earlier`. The lines of its last second come again, which changes nothing. */
export async function readReloadLog(
  reader: LogReader,
  pod: LoggingPod,
  earlier?: LogCursor,
): Promise<Read<LogCursor>> {
  const since = earlier?.time;
  let cursor: LogCursor | undefined;
  const query = { timestamps: 'true', ...(since !== undefined && { sinceTime: since }) };
  const read = await readLines(reader, pod, query, (line) => {
    const [, time = '', text = ''] = LINE.exec(line) ?? [];
    const at = Date.parse(time);
    if (Number.isNaN(at)) return;
    // If the last line that was read is gone, the log was rotated, and a reload may have gone with it.
    const known = cursor ?? (since !== undefined && at <= Date.parse(since) ? earlier : undefined);
    cursor = { log: withLine(known?.log ?? { isWhole: false }, text, at), time };
  });
  return read.ok ? { ok: true, value: cursor ?? { log: { isWhole: false } } } : read;
}
