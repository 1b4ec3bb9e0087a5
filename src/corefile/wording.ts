import type { Word } from './types.js';

const LONGEST_ECHO = 80;
// Would be invisible in a message, or would break its line.
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;

export function shorten(text: string, longest = LONGEST_ECHO): string {
  return text.length > longest ? `${text.slice(0, longest)}...` : text;
}

/** Text from the Corefile, fit to stand in a message. */
export function quote(text: string): string {
  const visible = shorten(text).replace(
    UNPRINTABLE,
    (character) => `\\u{${(character.codePointAt(0) ?? 0).toString(16)}}`,
  );
  return `"${visible}"`;
}

export function textOf(words: readonly Word[]): string {
  return words.map((word) => word.text).join(' ');
}

/** `a, b or c`. */
export function anyOf(names: readonly string[]): string {
  return names.length < 2 ? names.join('') : `${names.slice(0, -1).join(', ')} or ${names.at(-1) ?? ''}`;
}

export function capitalise(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
