// Runs the load generator in a process of its own.
import { fileURLToPath } from 'node:url';
import * as z from 'zod/mini';
import { mustRun } from '../scripts/lab/process.js';

/** Stands in a body for six digits that differ in every request. */
export const COUNTER = '######';

export const loadSchema = z.object({
  url: z.string(),
  ca: z.string(),
  connections: z.number(),
  firstCount: z.number(),
  /** It stops at whichever of these comes first. */
  seconds: z.number(),
  requests: z.number(),
  /** Sent in turn. An answer without `expect` in it fails the run. */
  calls: z.array(z.object({ path: z.string(), body: z.string(), expect: z.string() })),
});
export type Load = Omit<z.output<typeof loadSchema>, 'firstCount'>;
export type Call = Load['calls'][number];

const resultSchema = z.object({
  count: z.number(),
  perSecond: z.number(),
  p50Ms: z.number(),
  p99Ms: z.number(),
});
export type LoadResult = z.output<typeof resultSchema>;

export const benchFile = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

let firstCount = 0;

/** The counter goes on from one run to the next. */
export async function runLoad(load: Load): Promise<LoadResult> {
  const args = ['--import', 'tsx', benchFile('load-generator.ts')];
  const input = JSON.stringify({ ...load, firstCount });
  const result = resultSchema.parse(JSON.parse(await mustRun(process.execPath, args, { input })));
  firstCount += result.count;
  return result;
}
