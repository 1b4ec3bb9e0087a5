// The parts of a pod spec that can keep it off a node. Preferences cannot, so they are not read.
import * as z from 'zod/mini';
import { listOfItems, maybe, optionalNumber, optionalText, textMap } from './fields.js';
import { LABEL_OPERATORS, labelSelectorSchema } from './label-selector.js';

const texts = listOfItems(z.string());

const nodeRequirement = z.object({
  key: z.string(),
  operator: z.enum([...LABEL_OPERATORS, 'Gt', 'Lt']),
  values: texts,
});

const nodeSelectorTerm = z.object({
  matchExpressions: listOfItems(nodeRequirement),
  matchFields: listOfItems(nodeRequirement),
});

const toleration = z.object({
  key: optionalText,
  operator: optionalText,
  value: optionalText,
  effect: optionalText,
});

const podsByTopology = {
  topologyKey: z.string(),
  /** Undefined selects no pod. */
  labelSelector: maybe(labelSelectorSchema),
  matchLabelKeys: texts,
};

const antiAffinityTerm = z.object({
  ...podsByTopology,
  mismatchLabelKeys: texts,
  namespaces: texts,
  namespaceSelector: maybe(labelSelectorSchema),
});

const spreadConstraint = z.object({
  ...podsByTopology,
  maxSkew: optionalNumber,
  minDomains: optionalNumber,
  whenUnsatisfiable: optionalText,
  nodeAffinityPolicy: optionalText,
  nodeTaintsPolicy: optionalText,
});

const affinity = z.object({
  nodeAffinity: maybe(
    z.object({
      requiredDuringSchedulingIgnoredDuringExecution: maybe(
        z.object({ nodeSelectorTerms: listOfItems(nodeSelectorTerm) }),
      ),
    }),
  ),
  podAntiAffinity: maybe(
    z.object({ requiredDuringSchedulingIgnoredDuringExecution: listOfItems(antiAffinityTerm) }),
  ),
});

export const schedulingFields = {
  nodeName: optionalText,
  nodeSelector: textMap,
  affinity: maybe(affinity),
  tolerations: listOfItems(toleration),
  topologySpreadConstraints: listOfItems(spreadConstraint),
  priorityClassName: optionalText,
  schedulerName: optionalText,
  runtimeClassName: optionalText,
};

export function schedulingOf(spec: z.output<z.ZodMiniObject<typeof schedulingFields>>) {
  const { nodeAffinity, podAntiAffinity } = spec.affinity ?? {};
  return {
    nodeName: spec.nodeName,
    nodeSelector: [...spec.nodeSelector],
    /** Alternatives. Undefined where no node affinity is required. */
    nodeTerms: nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms,
    antiAffinity: podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [],
    tolerations: spec.tolerations,
    spread: spec.topologySpreadConstraints.filter((each) => each.whenUnsatisfiable === 'DoNotSchedule'),
    priorityClassName: spec.priorityClassName,
    /** Another scheduler has rules of its own, and a RuntimeClass adds selectors and tolerations. */
    isOpaque:
      (spec.schedulerName ?? 'default-scheduler') !== 'default-scheduler' ||
      spec.runtimeClassName !== undefined,
  };
}

export type Scheduling = ReturnType<typeof schedulingOf>;
export type Toleration = z.output<typeof toleration>;
export type NodeRequirement = z.output<typeof nodeRequirement>;
