// The text that any match of a pattern must hold. Looking for it is thousands of times cheaper than compiling.

/** Of each list, a match holds at least one text. All are in lower case. */
export type RequiredText = readonly (readonly string[])[];

const TOKEN =
  /(?<text>(?:[\w-]|\\[._-])+)|(?<flags>\(\?[a-zA-Z-]*\))|\((?:\?P?<\w+>|\?[a-zA-Z-]*:)?|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|(?<repeat>(?:[*+?]|\{\d+(?:,\d*)?\})\??)|\\?./gs;
// These escapes take the characters after them.
const LONG_ESCAPE = /\\[xQpP\d]/;

interface Group {
  readonly alternatives: RequiredText[];
  /** What the current alternative requires before its last item, and what that item does. */
  settled: (readonly string[])[];
  last: RequiredText;
  /** What is left of the last item if a repetition follows. */
  unrepeated: RequiredText;
}

const open = (): Group => ({ alternatives: [], settled: [], last: [], unrepeated: [] });

function append(group: Group, last: RequiredText, unrepeated: RequiredText = []): void {
  for (const each of group.last) group.settled.push(each);
  [group.last, group.unrepeated] = [last, unrepeated];
}

const shortest = (texts: readonly string[]): number =>
  texts.reduce((least, { length }) => Math.min(least, length), Infinity);

function close({ alternatives, settled, last }: Group): RequiredText {
  const current = [...settled, ...last];
  if (alternatives.length === 0) return current;
  const best = [...alternatives, current].map(
    (each) => each.toSorted((one, other) => shortest(other) - shortest(one))[0],
  );
  return best.every((each) => each !== undefined) ? [best.flat()] : [];
}

/** `pattern` is a valid Go pattern. Where in doubt, less is required. */
export function requiredText(pattern: string): RequiredText {
  if (LONG_ESCAPE.test(pattern)) return [];
  const outer: Group[] = [];
  let group = open();
  for (const { 0: token, groups: { text, flags, repeat } = {} } of pattern.matchAll(TOKEN)) {
    if (text !== undefined) {
      const plain = text.replaceAll('\\', '').toLowerCase();
      append(group, [[plain]], [[plain.slice(0, -1)]]);
    } else if (repeat !== undefined) group.last = group.unrepeated;
    else if (flags !== undefined) continue;
    else if (token === '|') {
      group.alternatives.push([...group.settled, ...group.last]);
      group = { ...open(), alternatives: group.alternatives };
    } else if (token.startsWith('(')) {
      outer.push(group);
      group = open();
    } else if (token === ')') {
      const inner = close(group);
      group = outer.pop() ?? open();
      append(group, inner);
    } else append(group, []);
  }
  return close(group);
}

/** False only if the pattern certainly does not match. A text with capitals, or outside ASCII, is not judged. */
export function mayMatch(required: RequiredText, text: string): boolean {
  return required.every((texts) => texts.some((each) => text.includes(each))) || /[^ -@[-~]/.test(text);
}
