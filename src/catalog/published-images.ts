// What registry.k8s.io/coredns/coredns holds. Source: the promotion manifest in kubernetes/k8s.io.
import upstream from './upstream.json' with { type: 'json' };

export interface PublishedImage {
  readonly version: string;
  readonly digest?: string | undefined;
  /** Those of Linux. Undefined where they are not known. */
  readonly architectures?: readonly string[] | undefined;
}

/** One platform's manifest was promoted in place of the index (kubernetes/kubernetes#138707). */
export const AMD64_ONLY: readonly string[] = ['1.14.3'];

/** Oldest first. The list is complete from its first release to its last, and says nothing of others. */
export const PUBLISHED_IMAGES: readonly PublishedImage[] = upstream.images.map(
  ({ version, digest, architectures }) => ({
    version,
    digest,
    architectures: AMD64_ONLY.includes(version) ? ['amd64'] : architectures.split(' '),
  }),
);
