import { describe, expect, it } from 'vitest';
import { MAX_IMPORT_DEPTH, MAX_PROBLEMS, MAX_WORDS } from '../../../src/corefile/limits.js';
import { analyse, inBlock, lines, verdict } from './support.js';

const times = (count: number, make: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => make(index)).join('\n');
const snippets = (count: number, body: (index: number) => string) =>
  `(s0) {\nlog\n}\n${times(count, (index) => `(s${index + 1}) {\n${body(index)}\n}`)}\n${inBlock(`import s${count}`)}`;

describe('limits', () => {
  it('reads 1 MiB of ordinary blocks to its last line', () => {
    const blocks = times(
      16_000,
      (index) => `zone${index}.test:53 {\n  errors\n  cache 30\n  forward . 192.0.2.1\n}`,
    );
    const corefile = `${blocks}\n${inBlock('cache 0')}`;
    expect(corefile.length).toBeGreaterThan(950_000);
    expect(verdict(corefile)).toEqual(['syntax: cache 0']);
  });

  it('stops at a snippet bomb, which CoreDNS itself refuses from 1.13.0', () => {
    const bomb = snippets(60, (index) => `import s${index}\nimport s${index}`);
    expect(verdict(bomb, { version: '1.12.4' })).toEqual(['syntax: size limit']);
    expect(verdict(bomb, { version: '1.13.0' })).toEqual(['removedIn 1.13.0: too many snippet imports']);
  });

  it('stops at imports that nest too deep', () => {
    const nested = (depth: number) => verdict(snippets(depth - 1, (index) => `import s${index}`));
    expect(nested(MAX_IMPORT_DEPTH)).toEqual([]);
    expect(nested(MAX_IMPORT_DEPTH + 1)).toEqual(['syntax: import s0']);
  });

  it.each([
    ['too many words', inBlock('log\n'.repeat(MAX_WORDS))],
    ['a variable that is used too often', inBlock(`log ${'{$BIG}'.repeat(1000)}`)],
  ])('refuses %s', (_, corefile) => {
    const analysis = analyse(corefile, { env: { BIG: 'x'.repeat(100_000) } });
    expect(analysis).toMatchObject({ complete: false, problems: [{ kind: 'syntax', token: 'size limit' }] });
  });

  describe('patterns in imports', () => {
    const importing = (count: number) => {
      const names = Array.from({ length: count }, (_, index) => `k${index}.server`);
      return analyse(
        times(count, (index) => `import custom/k${index}.*`),
        {
          pod: {
            list: () => ({ names, complete: true }),
            read: (path) => ({ kind: 'file', text: `${path.split('/').at(-1)} {\nwhoami\n}\n` }),
          },
        },
      );
    };

    it('does not count the names in a directory as words', () => {
      const { problems, blocks } = importing(520);
      expect([problems, blocks.length]).toEqual([[], 520]);
    });

    it('refuses too many comparisons, and says so', () => {
      expect(importing(2300).problems).toMatchObject([
        { kind: 'syntax', code: 'over-limit', message: expect.stringContaining('file names') },
      ]);
    });
  });

  it('refuses too many zones', () => {
    const analysis = analyse(lines(`${times(500, (index) => `10.0.0.0/9:${index},`)} . { ; }`));
    expect(analysis).toMatchObject({
      complete: false,
      problems: [{ kind: 'syntax', token: 'zone limit' }],
    });
  });

  it('takes deep braces and patterns without recursion', () => {
    expect(
      verdict(inBlock(`extra ${'{ '.repeat(50_000)}${'} '.repeat(50_000)}`), { extraPlugins: ['extra'] }),
    ).toEqual([]);
    expect(analyse(inBlock(`rewrite name regex ${'('.repeat(200_000)} a`)).problems).toMatchObject([
      { kind: 'syntax' },
    ]);
  });

  it('lists a fault however much lint comes before it', () => {
    const problems = verdict(
      inBlock(`hosts { ; ${times(2 * MAX_PROBLEMS, (index) => `junk${index}`)} ; } ; cache 0`),
    );
    expect(problems).toHaveLength(MAX_PROBLEMS + 2);
    expect(problems.slice(-2)).toEqual(['uncertain: too many problems', 'syntax: cache 0']);
  });

  it('bounds the text that it echoes', () => {
    const long = 'x'.repeat(50_000);
    const { problems } = analyse(
      lines(
        `${long} { ; ${long} ; import ${long} ; bufsize ${long} ; loop ${long} ; log { ; ${long} ; } ; }`,
      ),
    );
    expect(problems).toHaveLength(6);
    for (const problem of problems) expect(JSON.stringify(problem).length).toBeLessThan(1000);
  });
});
