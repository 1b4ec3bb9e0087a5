import fc from 'fast-check';

/** Seeds with pieces cut out, repeated, or replaced by dictionary words and arbitrary text. */
export function mutatedText(seeds: readonly string[], dictionary: readonly string[]): fc.Arbitrary<string> {
  const edit = fc.record({
    at: fc.nat(),
    remove: fc.oneof(fc.constant(0), fc.nat(4), fc.nat(60)),
    insert: fc.oneof(
      { weight: 4, arbitrary: fc.constantFrom(...dictionary) },
      fc.string({ unit: 'binary', maxLength: 3 }),
      fc.constant(undefined),
    ),
    times: fc.oneof({ weight: 30, arbitrary: fc.constant(1) }, fc.nat(3), fc.nat(2000)),
  });
  return fc.tuple(fc.constantFrom(...seeds), fc.array(edit, { maxLength: 6 })).map(([seed, edits]) =>
    edits.reduce((text, { at, remove, insert, times }) => {
      const start = at % (text.length + 1);
      return (
        text.slice(0, start) +
        (insert ?? text.slice(start, start + remove)).repeat(times) +
        text.slice(start + remove)
      );
    }, seed),
  );
}

type Slot = readonly [holder: Record<string, unknown>, key: string];

function slotsOf(value: unknown): Slot[] {
  if (typeof value !== 'object' || value === null) return [];
  const holder = value as Record<string, unknown>;
  return Object.keys(holder).flatMap((key) => [[holder, key] as const, ...slotsOf(holder[key])]);
}

/** Seeds as JSON text, with some values replaced or removed. */
export function mutatedJson(seeds: readonly object[], values: fc.Arbitrary<unknown>): fc.Arbitrary<string> {
  const edits = fc.array(fc.tuple(fc.nat(), values), { maxLength: 3 });
  return fc.tuple(fc.constantFrom(...seeds), edits).map(([seed, chosen]) => {
    const copy: unknown = JSON.parse(JSON.stringify(seed));
    const slots = slotsOf(copy);
    for (const [at, value] of chosen) {
      const [holder, key] = slots[at % slots.length] ?? [];
      if (holder && key !== undefined) holder[key] = value;
    }
    return JSON.stringify(copy);
  });
}
