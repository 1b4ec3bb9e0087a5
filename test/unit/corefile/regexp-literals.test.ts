import fc from 'fast-check';
import { expect, it } from 'vitest';
import { compilePattern } from '../../../src/go/regexp-engine.js';
import { mayMatch, requiredText } from '../../../src/go/regexp-literals.js';

it.each([
  ['^(.*)\\.team1\\.test\\.$', [['.team1.test.']]],
  ['(?i)^(API|web-[0-9]+)s?\\.', [['api', 'web-'], [''], ['.']]],
  ['a(bc)*d|e+', [['a', '']]],
  ['\\x41bc', []],
])('finds the text that %s requires', (pattern, expected) => {
  expect(requiredText(pattern)).toEqual(expected);
});

it('rules out no name that a pattern matches', () => {
  const pieces =
    String.raw`a b ab A . \. \d \b ( ( (?: (?i: (?i) ) ) | * + ? {0} {1,2} {,1} [a)] [^]|] ^ $`.split(' ');
  const pattern = fc.array(fc.constantFrom(...pieces), { maxLength: 7 }).map((each) => each.join(''));
  const names = ['', 'a', 'b', 'ab', 'ba.', 'a.b.', 'aab1', 'A', 'bb.ab'];
  let ruledOut = 0;
  for (const text of fc.sample(pattern, { seed: 53, numRuns: 3000 })) {
    const compiled = compilePattern(text);
    for (const name of names.filter((each) => compiled && !mayMatch(requiredText(text), each))) {
      expect(compiled.find(name), `${text} on ${name}`).toBeUndefined();
      ruledOut++;
    }
  }
  expect(ruledOut).toBeGreaterThan(1000);
});
