// A plan is plain data: `plan --output json` prints it as it is.
import type { ObjectId } from '../../kube/types.js';
import type { StandingAdvisory } from '../../policy/advisories/advisories.js';
import type { RuleId } from '../../policy/rules/index.js';
import type { Origin } from '../../versions/resolve.js';

export type Action =
  | { readonly action: 'upgrade-kubernetes'; readonly to: string }
  /** A strategic merge patch, which is what `kubectl patch` sends by default. */
  | { readonly action: 'patch'; readonly object: ObjectId; readonly patch: object; readonly diff?: string }
  | { readonly action: 'apply'; readonly manifests: readonly object[]; readonly diff?: string }
  | { readonly action: 'delete'; readonly object: ObjectId }
  /** For a person: there is something to see to, or to see. */
  | { readonly action: 'manual' };

export type Instruction = Action & {
  readonly description: string;
  readonly commands?: readonly string[];
};

export type Step = Instruction & {
  /** The cluster's version when the step begins. */
  readonly kubernetes: string;
  /** The webhook's verdict, for a write that it judges. */
  readonly admitted?: boolean;
  readonly warnings: readonly string[];
};

export interface Blocker {
  readonly rule: RuleId | 'meaning-lost' | 'not-migrated' | 'vendor-suffix';
  readonly kubernetes: string;
  readonly message: string;
}

/** One Kubernetes version on the way, and its CoreDNS. */
export interface Waypoint {
  readonly kubernetes: string;
  /** The resolved default. */
  readonly version: string;
  readonly origin: Origin;
  readonly reason: string;
  /** What runs once the stop's steps are done. Null where a vendor's build must be chosen. */
  readonly image: string | null;
  /** A newer release already runs and is still accepted, so it stays. */
  readonly keepsNewer: boolean;
}

export interface Start {
  readonly kubernetes: string;
  readonly server: 'coredns' | 'kube-dns';
  readonly version: string | null;
  readonly image: string | null;
  /** No Deployment was found, so this is what the resolver expects there. */
  readonly assumed: boolean;
}

export interface ImageCopy {
  /** Null where only the vendor, or whoever built it, can say. */
  readonly source: string | null;
  readonly destination: string;
}

export interface Plan {
  readonly blocked: boolean;
  readonly current: Start;
  readonly target: Waypoint;
  readonly route: readonly Waypoint[];
  readonly images: readonly string[];
  /** The same images, each with the place to copy it from. */
  readonly mirror: readonly ImageCopy[];
  readonly steps: readonly Step[];
  readonly blockers: readonly Blocker[];
  /** What CoreDNS is exposed to now, and at the end of the way. */
  readonly advisories: readonly (StandingAdvisory & { readonly when: 'now' | 'after' | 'both' })[];
  readonly warnings: readonly string[];
}
