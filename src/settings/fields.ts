// What the policy's keys are built from. Each carries the description that editors show.
import * as z from 'zod/mini';

export function described<Schema extends z.ZodMiniType>(description: string, schema: Schema) {
  z.globalRegistry.add(schema, { description });
  return schema;
}

export const optional = <Schema extends z.ZodMiniType>(description: string, schema: Schema) =>
  described(description, z.optional(schema));

export function withDefault<Schema extends z.ZodMiniType>(
  description: string,
  schema: Schema,
  value: z.input<Schema>,
) {
  return described(description, z.prefault(schema, value as never));
}

export const section = <Shape extends z.core.$ZodLooseShape>(description: string, shape: Shape) =>
  withDefault(description, z.strictObject(shape), {} as never);

export const text = (accepts: (value: string) => boolean, expected: string) =>
  z.string().check(z.refine(accepts, `is not ${expected}`));

export const word = z.string().check(z.minLength(1, 'must not be empty'));

export const nonEmptyList = <Item extends z.ZodMiniType>(item: Item) =>
  z.array(item).check(z.minLength(1, 'must not be empty: list a value, or remove the key'));
