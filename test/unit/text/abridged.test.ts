import { expect, it } from 'vitest';
import { abridged } from '../../../src/text/abridged.js';

it('keeps the cause at the end of a long error, and cuts no word', () => {
  const text = abridged(`Back-off pulling image: ${'failed to resolve reference: '.repeat(30)}not found.`);
  expect(text).toMatch(/^Back-off pulling .* … .* not found$/);
  expect(new Set(text.split(' '))).toEqual(
    new Set('Back-off pulling image: failed to resolve reference: … not found'.split(' ')),
  );
});

it('gives one line that is safe in a terminal', () => {
  expect(abridged('one\n\u001b[2Jtwo\n')).toBe('one \\u001b[2Jtwo');
});
