import type { Place } from '../kube/place.js';
import type { ImageRole, ImageUse } from '../model/image-use.js';
import type { ObservedService } from '../model/observations.js';
import type { DnsPod, DnsServer } from '../model/server.js';
import type { ServicePath } from '../model/path/service-path.js';
import type { World } from '../model/world.js';
import type { Severity } from '../settings/schema.js';

/** What a rule reports. Severity is applied later, once. */
export interface Fault {
  /** Equal for the same fault before and after a write, so never a line number or a version. */
  readonly identity: string;
  /** What was found, what is accepted, and the fix. */
  readonly message: string;
  readonly place: Place;
  /** Never a denial, whatever the rule's severity: it is not certain, or it is not yet harmful. */
  readonly onlyWarns?: boolean;
  /** It only warns for want of an earlier state that worked, as on a first install. */
  readonly isLossIfNew?: boolean;
  /** It was there before the write, though another fault or a deletion hid it. */
  readonly wasHidden?: boolean;
}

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
