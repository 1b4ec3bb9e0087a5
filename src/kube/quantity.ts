// Kubernetes quantities, such as 170Mi (apimachinery, pkg/api/resource/quantity.go).
import * as z from 'zod/mini';
import { maybe } from './fields.js';

const DECIMAL = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY = ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];

const FACTORS = new Map([
  ...DECIMAL.map((suffix, index) => [suffix, 1000 ** (index - DECIMAL.indexOf(''))] as const),
  ...BINARY.map((suffix, index) => [suffix, 1024 ** (index + 1)] as const),
]);

/** Undefined for what the API server would refuse. */
export function parseQuantity(quantity: number | string): number | undefined {
  const [, digits, suffix = ''] = /^([+-]?[\d.]+(?:[eE][+-]?\d+)?)([a-zA-Z]*)$/.exec(String(quantity)) ?? [];
  const value = Number(digits) * (FACTORS.get(suffix) ?? NaN);
  return Number.isNaN(value) ? undefined : value;
}

const quantitySchema = z.union([z.number(), z.string()]);

/** A ResourceList as it is written. */
export const resourceListSchema = maybe(z.record(z.string(), maybe(quantitySchema)));

/** By resource, in thousandths of a core, a byte or a piece, so that sums are exact. */
export type Amounts = ReadonlyMap<string, number>;

export const thousandths = (amount: number): number => Math.round(amount * 1000);

export function amountsOf(list: z.output<typeof resourceListSchema>): Amounts {
  const amounts = new Map<string, number>();
  for (const [resource, quantity] of Object.entries(list ?? {})) {
    const amount = parseQuantity(quantity ?? 0);
    if (amount !== undefined) amounts.set(resource, thousandths(amount));
  }
  return amounts;
}

export const amountsSchema = z.pipe(resourceListSchema, z.transform(amountsOf));

/** Thousandths as a quantity, such as `100m` or `170Mi`. */
export function formatAmount(amount: number): string {
  if (amount % 1000 !== 0) return `${amount}m`;
  const units = amount / 1000;
  const suffix = ['Ti', 'Gi', 'G', 'Mi', 'M', 'Ki'].find((each) => units % (FACTORS.get(each) ?? NaN) === 0);
  return units === 0 || suffix === undefined
    ? String(units)
    : `${units / (FACTORS.get(suffix) ?? NaN)}${suffix}`;
}
