import * as z from 'zod/mini';
import { objectMetadata } from '../fields.js';
import { readFields } from '../read-fields.js';
import { type Condition, MAYBE, YES } from './conditions.js';

export type Direction = 'ingress' | 'egress';

/** The first rule that matches decides. */
export interface TrafficRule {
  readonly denies?: true;
  /** Lower ones come first. Without it, `KUBERNETES_ORDER`. */
  readonly order?: number;
  readonly peer: Condition;
  readonly ports: Condition;
  /** What it also asks of the pod that the policy selects. */
  readonly own?: Condition;
}

/** Where Calico puts a NetworkPolicy of Kubernetes (libcalico-go/lib/backend/k8s/conversion/conversion.go). */
export const KUBERNETES_ORDER = 1000;
export const [FIRST, LAST] = [Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER];

export interface Restriction {
  readonly rules: readonly TrafficRule[];
  /** What no rule matches is left to other policies, and not dropped. */
  readonly isAdditive?: true;
}

/** A policy has one, except that Cilium's may have several. A direction that it leaves alone is undefined. */
export interface Section extends Partial<Record<Direction, Restriction | undefined>> {
  readonly selects: Condition;
}

/** For a policy that may overrule all others, and is not modelled. */
export const OVERRULING: Restriction = {
  isAdditive: true,
  rules: [
    { order: FIRST, peer: MAYBE, ports: YES },
    { order: FIRST, peer: MAYBE, ports: YES, denies: true },
  ],
};

export interface PolicyFields {
  readonly restrictsEgress: boolean;
  /** A cluster has thousands of policies, and as JSON each takes a fraction of the memory. */
  readonly sections: string;
}

export const policyFields = (sections: readonly Section[]): PolicyFields => ({
  restrictsEgress: sections.some(({ egress }) => egress !== undefined),
  sections: JSON.stringify(sections),
});

/** For a kind of another project, whose schema moves on. A policy that does not fit it may do anything. */
export const decoderOf =
  <Schema extends z.ZodMiniType>(schema: Schema, read: (fields: z.output<Schema>) => Section[]) =>
  (raw: unknown) => {
    const parsed = z.safeParse(schema, raw);
    const sections = parsed.success
      ? read(parsed.data)
      : [{ selects: MAYBE, ingress: OVERRULING, egress: OVERRULING }];
    return { metadata: readFields(objectMetadata, raw, ['metadata']), ...policyFields(sections) };
  };

/** For the namespaced kinds. Away from the DNS pods, only egress decides DNS. */
export const IN_EVERY_NAMESPACE = {
  group: 'networkPolicies',
  inEveryNamespace: true,
  keeps: ({ restrictsEgress }: PolicyFields, dnsNamespaces: readonly string[], namespace: string) =>
    restrictsEgress || dnsNamespaces.includes(namespace),
} as const;

export const sectionsOf = ({ sections }: PolicyFields) => JSON.parse(sections) as Section[];
