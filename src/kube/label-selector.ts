// The LabelSelector of Kubernetes objects (apimachinery, pkg/labels/selector.go).
import * as z from 'zod/mini';
import { listOfItems, textMap } from './fields.js';

export const LABEL_OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist'] as const;

const requirement = z.object({
  key: z.string(),
  operator: z.enum(LABEL_OPERATORS),
  values: listOfItems(z.string()),
});

/** A list of requirements that must all hold. An empty one selects everything. */
export const labelSelectorSchema = z.pipe(
  z.object({ matchLabels: textMap, matchExpressions: listOfItems(requirement) }),
  z.transform(({ matchLabels, matchExpressions }): z.output<typeof requirement>[] => [
    ...[...matchLabels].map(([key, value]) => ({ key, operator: 'In' as const, values: [value] })),
    ...matchExpressions,
  ]),
);

export type LabelSelector = z.output<typeof labelSelectorSchema>;

export function selectsLabels(selector: LabelSelector, labels: ReadonlyMap<string, string>): boolean {
  return selector.every(({ key, operator, values }) => {
    const value = labels.get(key);
    if (operator === 'Exists' || operator === 'DoesNotExist')
      return labels.has(key) === (operator === 'Exists');
    return (value !== undefined && values.includes(value)) === (operator === 'In');
  });
}
