import * as z from 'zod/mini';
import { entryOf } from '../text/maps.js';
import { describeType, describeValue, dottedPath } from '../text/schema-wording.js';
import { listOf } from '../text/sentences.js';
import { valueAt } from './fields.js';

/** A field of the wrong type. `decodeObject` turns it into a result. */
export class Undecodable extends Error {
  constructor(
    readonly path: readonly PropertyKey[],
    message: string,
  ) {
    super(message);
  }
}

const compiled = new WeakMap<z.ZodMiniType, z.ZodMiniType>();

function expectedBy(issue: z.core.$ZodIssue | undefined): string {
  if (issue?.code === 'invalid_value') return listOf(issue.values.map(String), 'or');
  return issue?.code === 'invalid_type' ? describeType(issue.expected) : 'a number or text';
}

/** Throws `Undecodable`. */
export function readFields<Schema extends z.ZodMiniType>(
  schema: Schema,
  root: unknown,
  at: readonly string[] = [],
) {
  const parser = entryOf(compiled, schema, () => z.compile(schema)) as Schema;
  const result = z.safeParse(parser, valueAt(root, at), { reportInput: true });
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const path = [...at, ...(issue?.path ?? [])];
  const expected = expectedBy(issue);
  const advice =
    expected === 'text' && typeof issue?.input !== 'object' && issue?.input !== undefined
      ? ' Put it in quotes.'
      : '';
  const subject = dottedPath(path) || 'the object';
  throw new Undecodable(
    path,
    `${subject} must be ${expected}, but is ${describeValue(issue?.input)}.${advice}`,
  );
}
