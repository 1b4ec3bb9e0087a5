// Air-gapped nodes can pull only what was mirrored, and every image of the pod must arrive for it to start.
import { type AllowEntry, coversRepository, isAllowed } from '../../image/allowlist.js';
import { type ImageReference, isUntagged } from '../../image/reference.js';
import type { ImageUse } from '../../model/image-use.js';
import { printable } from '../../text/printable.js';
import { type Check, defineRule, forRoles } from '../rule.js';
import { describeImage } from './image-advice.js';

const MAX_LISTED = 5;

function describeList(allowlist: readonly AllowEntry[], { name }: ImageReference): string {
  const isRelated = (entry: AllowEntry) => Number(entry.kind === 'image' && entry.reference.name === name);
  const shown = allowlist.toSorted((a, b) => isRelated(b) - isRelated(a)).slice(0, MAX_LISTED);
  const rest = allowlist.length - shown.length;
  return shown.map(({ text }) => printable(text)).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

function advice({ setIn }: ImageUse, reference: ImageReference, allowlist: readonly AllowEntry[]): string {
  if (reference.digest !== undefined && isAllowed(allowlist, { ...reference, digest: undefined })) {
    return 'A runtime pulls by digest: remove the digest, or add it to images.allow.';
  }
  const use = setIn ? `Set ${setIn}.imageRepository and ${setIn}.imageTag to give` : 'Use';
  return `${use} a listed image, or mirror this one and add it to images.allow.`;
}

const check: Check<ImageUse> = (use, { settings, scope }) => {
  const { reference, role } = use;
  const isCoredns = role !== 'companion' && role !== 'other-dns' && role !== 'node-local';
  const { allow } = settings.images;
  if (reference === undefined || isAllowed(allow, reference)) return [];
  // The missing tag is image-reference's finding.
  if (isCoredns && isUntagged(reference) && coversRepository(allow, reference)) return [];
  const message = `${describeImage(use)} is not on images.allow (${describeList(allow, reference)}). ${advice(use, reference, allow)}`;
  // An allowlist that was written for CoreDNS must not start to block the cache's upgrades.
  const isUncertain = role === 'node-local' && !scope.isTarget(use.place.object);
  return [{ identity: use.identity, place: use.place, message, isUncertain }];
};

export const imageAllowlist = defineRule({
  id: 'image-allowlist',
  title: 'The image is not on the allowlist',
  severity: 'deny',
  on: {
    image: forRoles(['coredns', 'configured', 'unpinned', 'companion', 'other-dns', 'node-local'], check),
  },
});
