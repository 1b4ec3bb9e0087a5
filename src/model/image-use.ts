import { canonicalReference, type ImageReference, referenceOf } from '../image/reference.js';
import { versionOf } from '../image/release.js';
import type { Place } from '../kube/place.js';
import type { Settings } from '../settings/schema.js';

/**
 * What an image is for, which decides the rules that judge it.
 * - `coredns`: the CoreDNS of a written workload or control plane.
 * - `running`: the CoreDNS of a workload that stays as it is while its Corefile is written.
 * - `configured`: the CoreDNS that kubeadm will deploy from kubeadm-config.
 * - `unpinned`: the CoreDNS of a control plane that leaves the tag to its controller.
 * - `companion`: a sidecar, an init container or an image volume beside CoreDNS.
 * - `other-dns`: any image of a DNS server that is not CoreDNS.
 * - `node-local`: any image of NodeLocal DNSCache. Its `version` is not CoreDNS's.
 */
export type ImageRole =
  'coredns' | 'running' | 'configured' | 'unpinned' | 'companion' | 'other-dns' | 'node-local';

/** An image at the place where an object names it. */
export interface ImageUse {
  readonly role: ImageRole;
  readonly text: string | undefined;
  readonly reference: ImageReference | undefined;
  /** The same for every spelling of the reference. */
  readonly identity: string;
  /** The CoreDNS version that the digest or the tag names. */
  readonly version: string | undefined;
  readonly place: Place;
  /** Such as `init container "setup"`. */
  readonly holder: string;
  readonly pullPolicy?: string | undefined;
  /** Where an installer derives the image: the mapping that holds `imageRepository` and `imageTag`. */
  readonly setIn?: string;
}

export function imageUse(
  text: string | undefined,
  settings: Settings,
  details: Pick<ImageUse, 'role' | 'place' | 'holder' | 'pullPolicy' | 'setIn'>,
): ImageUse {
  const reference = referenceOf(text);
  return {
    text,
    reference,
    identity: reference ? canonicalReference(reference) : (text ?? ''),
    version: reference && versionOf(reference, settings),
    ...details,
  };
}
