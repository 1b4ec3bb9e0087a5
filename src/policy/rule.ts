import type { KindName } from '../kube/kinds/index.js';
import type { Place } from '../kube/place.js';
import type { ImageRole, ImageUse } from '../model/image-use.js';
import type { ObservedService } from '../model/observations.js';
import type { DnsPod, DnsServer } from '../model/server.js';
import type { ServicePath } from '../model/path/service-path.js';
import type { World } from '../model/world.js';
import type { Severity } from '../settings/schema.js';

/** What a rule reports: facts only. `blame/excuses.ts` decides whether a write is denied for it. */
export interface Fault {
  /** Equal for the same fault before and after a write, so never a line number or a version. */
  readonly identity: string;
  /** What was found, what is accepted, and the fix. */
  readonly message: string;
  readonly place: Place;
  /** One more sentence, for a write that is denied for it. */
  readonly ifDenied?: string;
  /** The objects do not settle it: it rests on an image, a node or an object that the guard cannot see. */
  readonly isUncertain?: boolean;
  /** It is certain, but DNS survives it. */
  readonly isMinor?: boolean;
  /** What is missing was not there before either, as half way through an install. */
  readonly neverWorked?: boolean;
  /** Its cause was in the earlier Corefile too, where another fault kept the rule from reaching it. */
  readonly wasMasked?: boolean;
}

export const isSerious = ({ isUncertain, isMinor }: Pick<Fault, 'isUncertain' | 'isMinor'>): boolean =>
  isUncertain !== true && isMinor !== true;

export type RuleFault<Id extends string = string> = Fault & { readonly rule: Id };

/** `before` is the same subject before the change, if it existed. */
export type Check<Subject, Before = Subject> = (
  subject: Subject,
  world: World,
  before: Before | undefined,
) => Fault[];

export interface Rule<Id extends string = string> {
  readonly id: Id;
  /** What a finding means, in one line. */
  readonly title: string;
  /** The default, which a policy may change. */
  readonly severity: Severity;
  /** Kinds that it looks up in the world. A write or a deletion of one has the rule asked about every subject. */
  readonly reads?: readonly KindName[];
  /** The check for each subject that the rule judges. */
  readonly on: {
    /** Each image that a guarded object names. */
    readonly image?: Check<ImageUse>;
    /** The pod of each CoreDNS workload, even where its Corefile cannot be seen. */
    readonly pod?: Check<DnsPod>;
    /** Each Corefile, with the pod that loads it. */
    readonly server?: Check<DnsServer, DnsPod>;
    /** Each DNS Service, with all the servers behind it. */
    readonly service?: Check<ServicePath>;
    /** The DNS Service at work. Only an audit sees it, so no write is judged by it. */
    readonly observed?: Check<ObservedService>;
  };
}

export const defineRule = <Id extends string>(rule: Rule<Id>): Rule<Id> => rule;

/** Limits a check to the images that have one of these roles. */
export const forRoles =
  (roles: readonly ImageRole[], check: Check<ImageUse>): Check<ImageUse> =>
  (image, world, before) =>
    roles.includes(image.role) ? check(image, world, before) : [];
