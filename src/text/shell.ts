import { printable } from './printable.js';

const LONGEST_WORD = 2000;

/** Names come from the objects, and the command may be pasted into a shell. */
export function shellWord(word: string): string {
  const shown = printable(word, LONGEST_WORD);
  return /^[\w@%+=:,./-]+$/.test(shown) ? shown : `'${shown.replaceAll("'", `'\\''`)}'`;
}
