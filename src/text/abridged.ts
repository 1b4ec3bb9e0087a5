import { printable } from './printable.js';

const MAX_LENGTH = 300;
const HEAD_LENGTH = 80;

/** Another program's error, as one line. Go puts the cause last, so a long one loses whole words from its middle. */
export function abridged(error: string): string {
  const text = error.replace(/\s+/g, ' ').replace(/^ |[ .]+$/g, '');
  if (text.length <= MAX_LENGTH) return printable(text, MAX_LENGTH);
  const head = text.slice(0, HEAD_LENGTH).replace(/ \S*$/, '');
  const tail = text.slice(HEAD_LENGTH - MAX_LENGTH).replace(/^\S* /, '');
  return `${printable(head, MAX_LENGTH)} … ${printable(tail, MAX_LENGTH)}`;
}
