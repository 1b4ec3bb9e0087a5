// What a NodeLocal DNSCache image is known to hold.
import gt from 'semver/functions/gt.js';
import gte from 'semver/functions/gte.js';
import {
  EMBEDDED_COREDNS,
  NEWEST_NODE_CACHE,
  NODE_CACHE_PLUGINS,
  TEMPLATE_SINCE,
} from '../../catalog/node-local.js';
import type { PluginAbsence } from '../../corefile/types.js';
import { isNamedLikeCoredns, isNodeCache } from '../../image/publication.js';
import { parseVersionTag } from '../../image/tag.js';
import type { ImageUse } from '../image-use.js';

export interface NodeCacheBuild {
  /** Of node-cache. Undefined where the image names none that is known. */
  readonly version?: string;
  readonly coredns: string | undefined;
  /** Completes "the image is": such as `node-cache 1.25.0, which embeds CoreDNS 1.11.3`. */
  readonly description: string;
  /** False where another release stands in for the image. */
  readonly isExact: boolean;
  readonly readsTemplate: boolean;
  readonly lacks?: (plugin: string) => PluginAbsence | undefined;
}

const embeddedIn = (version: string): string | undefined =>
  EMBEDDED_COREDNS.findLast(({ since }) => gte(version, since))?.coredns;

function buildOf(version: string, isExact: boolean, mayHaveMore: boolean): NodeCacheBuild {
  const coredns = embeddedIn(version);
  return {
    coredns,
    description: `${isExact ? '' : 'taken for '}node-cache ${version}, which embeds CoreDNS ${coredns ?? ''}`,
    isExact,
    readsTemplate: gte(version, TEMPLATE_SINCE),
    lacks(plugin) {
      const since = NODE_CACHE_PLUGINS.get(plugin);
      if (since !== undefined && gte(version, since)) return undefined;
      return { program: 'NodeLocal DNSCache', since, isCertain: !mayHaveMore };
    },
  };
}

/** For a ConfigMap whose DaemonSet is not in sight. */
export const UNSEEN_BUILD = buildOf(NEWEST_NODE_CACHE, false, false);

export function nodeCacheBuildOf({ reference, version }: ImageUse): NodeCacheBuild {
  // Some clusters run a whole CoreDNS on each node under NodeLocal's name.
  if (reference && isNamedLikeCoredns(reference) && !isNodeCache(reference)) {
    const description = `CoreDNS ${version ?? 'of an unknown version'}`;
    return { coredns: version, description, isExact: true, readsTemplate: false };
  }
  const isListed =
    version !== undefined && embeddedIn(version) !== undefined && !gt(version, NEWEST_NODE_CACHE);
  if (!reference || !isNodeCache(reference) || !isListed) return buildOf(NEWEST_NODE_CACHE, false, true);
  // A vendor's rebuild may embed a later CoreDNS, to be rid of a CVE.
  return { ...buildOf(version, (parseVersionTag(reference.tag)?.suffix ?? '') === '', false), version };
}
