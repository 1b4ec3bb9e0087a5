// Whether a pod runs the stored Corefile. Its log tells, and where that is silent, its age does.
import { reloadHashes } from '../corefile/reload-hash.js';
import { usesOf } from '../corefile/syntax/directive.js';
import { valueAt } from '../kube/fields.js';
import { cannotStart, podViewOf } from './corefile.js';
import type { ObservedPod, PodCorefile } from './observations.js';
import type { DnsServer } from './server.js';

// The kubelet syncs a volume within 90 s by default, and `reload` then looks within 45 s.
export const RELOAD_WITHIN_MS = 3 * 60_000;

/** A server's Corefile with its imports, as the ConfigMaps hold it. */
export interface StoredCorefile {
  /** See `reloadHashes`. */
  readonly hashes: readonly string[] | undefined;
  /** When a ConfigMap of it last got new data, if its managedFields say. */
  readonly writtenAt: number | undefined;
  readonly cannotStart: boolean;
  readonly hasReload: boolean;
  /** The kubelet never updates such a file. */
  readonly isSubPath: boolean;
}

/** What a container's log says of its configuration. */
export interface ReloadLog {
  /** The lines from the container's start on were all seen. */
  readonly isWhole: boolean;
  readonly loaded?: { readonly hash: string; readonly at: number };
  /** A later attempt that failed. A parse error is logged again at each look, any other only once. */
  readonly failed?: { readonly error: string; readonly at: number; readonly isParseError: boolean };
}

export function storedCorefileOf({ corefile, files }: DnsServer): StoredCorefile {
  const { source, path, release, pod, pathsRead, blocks } = corefile;
  const read = [...pathsRead].filter((each) => files.fileAt(each));
  const times = read
    .flatMap((each) => files.fileAt(each)?.configMap.metadata.managedFields ?? [])
    .filter(({ fieldsV1 }) => valueAt(fieldsV1, ['f:data']) ?? valueAt(fieldsV1, ['f:binaryData']))
    .flatMap(({ time }) => (time === undefined ? [] : Date.parse(time)));
  return {
    hashes: reloadHashes({ text: source.text, path, release }, podViewOf(pod, new Set())),
    writtenAt: times.length === 0 ? undefined : Math.max(...times),
    cannotStart: cannotStart(corefile),
    hasReload: blocks.some((block) => usesOf(block, 'reload').length > 0),
    isSubPath: read.some((each) => files.mountAt(each)?.isWholeVolume === false),
  };
}

const SUB_PATH = {
  state: 'needs-restart',
  detail: 'a file that is mounted by subPath never updates',
} as const;
const NO_RELOAD = { state: 'needs-restart', detail: 'it started earlier, and runs without reload' } as const;

/** The error, unless it may be about an earlier Corefile than the stored one. */
function refusalOf(stored: StoredCorefile, { failed }: ReloadLog, now: number): string | undefined {
  if (failed === undefined) return undefined;
  const { hashes = [], writtenAt = 0 } = stored;
  if (failed.isParseError && hashes.length > 0) return undefined;
  const isAboutStored = stored.cannotStart || failed.at >= writtenAt || now - writtenAt > RELOAD_WITHIN_MS;
  return isAboutStored ? failed.error : undefined;
}

function isLoaded(
  { hashes, writtenAt }: StoredCorefile,
  { createdAt, startedAt }: ObservedPod,
  log: ReloadLog,
): boolean {
  if (log.loaded && hashes) return hashes.includes(log.loaded.hash);
  if (writtenAt === undefined || log.failed) return false;
  // A container that restarts soon after the write may still find the earlier files.
  const hasStartedOnIt = createdAt >= writtenAt || startedAt >= writtenAt + RELOAD_WITHIN_MS;
  return hasStartedOnIt || (log.loaded !== undefined && log.loaded.at >= writtenAt);
}

/** `log` is the reason why there is none, if it could not be read. */
export function podCorefile(
  stored: StoredCorefile,
  pod: ObservedPod,
  log: ReloadLog | string,
  now: number,
): PodCorefile {
  const seen = typeof log === 'string' ? { isWhole: false } : log;
  if (isLoaded(stored, pod, seen)) return { state: 'loaded' };
  const refusal = refusalOf(stored, seen, now);
  if (refusal !== undefined) return { state: 'refused', detail: refusal };
  if (stored.isSubPath) return SUB_PATH;
  if (seen.loaded && stored.hashes) return { state: 'waiting' };
  const lacksReload = seen.loaded === undefined && (seen.isWhole || !stored.hasReload);
  if (lacksReload && stored.writtenAt !== undefined) return NO_RELOAD;
  if (now - (stored.writtenAt ?? 0) <= RELOAD_WITHIN_MS) return { state: 'waiting' };
  return { state: 'unknown', detail: typeof log === 'string' ? log : 'its log does not show what it loaded' };
}
