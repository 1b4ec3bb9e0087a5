import type * as z from 'zod/mini';

/** Undefined for anything else. The parser's own message would quote the text, which may hold a secret. */
export function parseJson<Value>(schema: z.ZodMiniType<Value>, text: string | Buffer): Value | undefined {
  try {
    return schema.parse(JSON.parse(text.toString()));
  } catch {
    return undefined;
  }
}
