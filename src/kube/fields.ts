// Schemas for the parts that Kubernetes objects share. Unknown fields are ignored, and null means absent.
import * as z from 'zod/mini';

export const isRecord = (value: unknown): value is Readonly<Record<string, unknown>> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Follows own properties only, so that a key such as `constructor` is data like any other. */
export function valueAt(root: unknown, path: readonly (string | number)[]): unknown {
  let value = root;
  for (const step of path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, step)) return undefined;
    value = (value as Record<string | number, unknown>)[step];
  }
  return value;
}

export const pointerTo = (...path: readonly (string | number)[]): string =>
  path.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');

export const stepsOf = (pointer: string): string[] =>
  pointer
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));

export const maybe = <Schema extends z.ZodMiniType>(schema: Schema) =>
  z.pipe(
    z.nullish(schema),
    z.transform((value) => value ?? undefined),
  );

export const optionalNumber = maybe(z.number());

/** Go does not tell an empty string from an absent one. */
export const optionalText = z.pipe(
  z.nullish(z.string()),
  z.transform((value) => (value === '' ? undefined : (value ?? undefined))),
);

export const listOfItems = <Schema extends z.ZodMiniType>(item: Schema) =>
  z.pipe(
    z.nullish(z.array(item)),
    z.transform((items) => items ?? []),
  );

/** A Map, because `__proto__` is a valid ConfigMap key, which z.record would drop. */
export const textMap = z.pipe(
  z.optional(z.unknown()),
  z.transform((input, context): ReadonlyMap<string, string> => {
    const map = new Map<string, string>();
    if (input === undefined || input === null) return map;
    if (!isRecord(input)) {
      context.issues.push({ code: 'invalid_type', expected: 'object', input });
      return map;
    }
    for (const [key, value] of Object.entries(input)) {
      if (typeof value === 'string' || value === null) map.set(key, value ?? '');
      else context.issues.push({ code: 'invalid_type', expected: 'string', input: value, path: [key] });
    }
    return map;
  }),
);

const metadataSchema = z.object({
  uid: optionalText,
  resourceVersion: optionalText,
  generation: maybe(z.number()),
  annotations: textMap,
  managedFields: listOfItems(
    z.object({
      manager: optionalText,
      operation: optionalText,
      time: optionalText,
      fieldsV1: z.optional(z.unknown()),
    }),
  ),
  ownerReferences: listOfItems(z.object({ kind: optionalText, name: optionalText })),
});

/** The `metadata` field of an object, which a manifest may leave out. */
export const objectMetadata = z.prefault(metadataSchema, {});

export type Metadata = z.output<typeof metadataSchema>;

/** For an object that was never stored. */
export const NO_METADATA: Metadata = metadataSchema.parse({});
