// What the plugins that read a cloud's hosted zones share.
import type { Arguments } from '../setup/line.js';
import { fixedCount, line, many, type OptionSpec, type Use, type Uses } from '../setup/spec.js';
import { duration, satisfying } from '../setup/values.js';
import { readZones } from '../zones.js';
import { hasUnknown } from './configuring.js';

export const refresh: OptionSpec = {
  effect: 'none',
  args: fixedCount(duration({ min: '1ns', bareSeconds: true })),
};

export function checkDistinctZones({ line: first }: Use): void {
  const seen = new Set<string>();
  for (const word of first.args) {
    if (seen.has(word.text)) first.reject(word, 'name it once', { complaint: 'is named twice' });
    seen.add(word.text);
  }
}

/** Words of the form `A:B`, where the last part may hold more colons. */
export function hostedZones(form: string): Arguments {
  const parts = form.split(':').length;
  const fits = (word: string) => {
    const found = word.split(':');
    const last = found.slice(parts - 1).join(':');
    return last !== '' && !found.slice(0, parts - 1).includes('');
  };
  return line(many(satisfying(form, fits)));
}

/** The zones of `ZONE:ID` arguments, or of another part of them. */
export function hostedZonesOf(uses: Uses, part: number): readonly string[] | undefined {
  const words = uses.flatMap((use) => use.line.args);
  if (hasUnknown(words)) return undefined;
  return readZones(
    words.map((word) => ({ ...word, text: word.text.split(':')[part] ?? '' })),
    uses[0].line.context,
  );
}
