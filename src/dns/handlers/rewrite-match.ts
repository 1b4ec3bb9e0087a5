// What one of rewrite's matches makes of a name. Source: plugin/rewrite/name.go.
import type { NameMatch } from '../../corefile/config.js';
import { NOT_RUN, search, type Turn } from '../walk.js';

/** Before 1.3.0, Go's TrimLeft and TrimRight took off every character that the match has. */
function trimmedLength(characters: readonly string[], text: string, { config }: Turn): number {
  if (config.release.atLeast('1.3.0')) return text.length;
  const kept = characters.findIndex((character) => !text.includes(character));
  return kept === -1 ? characters.length : kept;
}

/** Undefined for a name that does not match. */
export function replaced(
  { how, text }: NameMatch,
  to: string,
  name: string,
  turn: Turn,
): string | typeof NOT_RUN | undefined {
  switch (how) {
    case 'exact':
      return name === text ? to : undefined;
    case 'prefix':
      return name.startsWith(text) ? to + name.slice(trimmedLength(name.split(''), text, turn)) : undefined;
    case 'suffix':
      if (!name.endsWith(text)) return undefined;
      return name.slice(0, name.length - trimmedLength(name.split('').reverse(), text, turn)) + to;
    case 'substring':
      return name.includes(text) ? name.replaceAll(text, () => to) : undefined;
    case 'regex': {
      const found = search(text, name, turn);
      if (typeof found !== 'object') return found;
      const { groups } = found;
      turn.budget.spend(to.length / 16);
      return to.replace(/\{(0|[1-9]\d*)\}/g, (written, index: string) =>
        Number(index) < groups.length ? (groups[Number(index)] ?? '') : written,
      );
    }
  }
}
