// Who set a field: the API server hands a webhook defaults and intent in one object.
import { type Metadata, valueAt } from './fields.js';

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** A key, or the item of a list that has this `name`. */
export type FieldStep = string | { readonly name: string | undefined };

function lastApplied({ annotations }: Metadata, path: readonly FieldStep[]): unknown {
  let value: unknown;
  try {
    value = JSON.parse(annotations.get(LAST_APPLIED) ?? 'null');
  } catch {
    return undefined;
  }
  for (const step of path) {
    if (typeof step === 'string') value = valueAt(value, [step]);
    else
      value = Array.isArray(value) ? value.find((item) => valueAt(item, ['name']) === step.name) : undefined;
  }
  return value;
}

export function managersOf(
  { managedFields }: Metadata,
  path: readonly FieldStep[],
): Metadata['managedFields'] {
  const steps = path.map((step) => (typeof step === 'string' ? `f:${step}` : `k:${JSON.stringify(step)}`));
  return managedFields.filter(({ fieldsV1 }) => valueAt(fieldsV1, steps) !== undefined);
}

/** Whether an applied manifest holds this value. An `Update` entry proves nothing: it owns defaults too. */
export function isDeclared(metadata: Metadata, path: readonly FieldStep[], value: string): boolean {
  return (
    lastApplied(metadata, path) === value ||
    managersOf(metadata, path).some(({ operation }) => operation === 'Apply')
  );
}

// `kubectl rollout undo` names no field manager, so the API server takes the program's name from the User-Agent.
// Since 1.19, kubectl's other updates name their own, such as kubectl-set and kubectl-edit.
export const UNDO_MANAGER = /^(kubectl[-_.v0-9]*(exe)?|kubectl-rollout|oc)$/;

export const isSetByUndo = (metadata: Metadata, path: readonly FieldStep[]): boolean =>
  managersOf(metadata, path).some(
    ({ manager = '', operation }) => operation === 'Update' && UNDO_MANAGER.test(manager),
  );
