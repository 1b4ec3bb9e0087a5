import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { corednsDeployment } from '../../../scripts/lab/objects.js';
import * as json from '../../../src/cli/check/formats/json.js';
import * as junit from '../../../src/cli/check/formats/junit.js';
import * as markdown from '../../../src/cli/check/formats/markdown.js';
import * as sarif from '../../../src/cli/check/formats/sarif.js';
import * as text from '../../../src/cli/check/formats/text.js';
import { wantsColour } from '../../../src/cli/colours.js';
import { check, configWith, yamlOf } from './support.js';

const object = 'Deployment/kube-system/coredns';
const at = {
  file: './my dns/a.yaml',
  line: 7,
  excerpt: '\t image: x',
  introduced: true,
  place: { path: '/image' },
};
const REPORT = {
  results: [
    {
      file: './my dns/a.yaml',
      object,
      findings: [
        { ...at, rule: 'version-match', severity: 'deny', message: 'Too <new>.' },
        { ...at, rule: 'corefile-lint', severity: 'warn', message: 'Odd.' },
      ],
      defaults: [],
    },
    {
      file: '-',
      object,
      findings: [],
      defaults: [{ ...at, file: '-', path: '/image', value: 'x:1', note: 'Filled.' }],
    },
  ],
  notices: ['Skipped b.yaml.'],
};

describe('text', () => {
  it('shows each finding with its line', () => {
    expect(text.render(REPORT, false).split('\n\n')).toEqual([
      `./my dns/a.yaml:7: deny: ${object}\n  [version-match] Too <new>.\n  7 | image: x`,
      `./my dns/a.yaml:7: warn: ${object}\n  [corefile-lint] Odd.\n  7 | image: x`,
      `<stdin>:7: default: ${object}\n  Filled.\n  7 | image: x`,
      'Skipped b.yaml.\nDenied. Checked 2 objects: 1 denial, 1 warning.',
    ]);
    expect(text.render(REPORT, true)).toContain('\u001b[31mimage: x\u001b[39m');
  });

  it.each([
    [{}, true, true],
    [{}, false, false],
    [{ CI: 'true' }, undefined, false],
    [{ NO_COLOR: '1' }, true, false],
    [{ NO_COLOR: '' }, true, true],
    [{ TERM: 'dumb' }, true, false],
    [{ FORCE_COLOR: '1', NO_COLOR: '1' }, false, true],
    [{ FORCE_COLOR: '0' }, true, false],
  ])('with %o and terminal %s, colour is %s', (environment, isTerminal, expected) => {
    expect(wantsColour(environment, isTerminal)).toBe(expected);
  });
});

it('JSON has the documented shape', () => {
  const common = { file: './my dns/a.yaml', line: 7, object, path: '/image', introduced: true };
  expect(JSON.parse(json.render(REPORT))).toEqual({
    allowed: false,
    checked: 2,
    findings: [
      { ...common, rule: 'version-match', severity: 'deny', message: 'Too <new>.' },
      { ...common, rule: 'corefile-lint', severity: 'warn', message: 'Odd.' },
    ],
    defaults: [{ file: '-', object, path: '/image', value: 'x:1' }],
    notices: ['Skipped b.yaml.'],
  });
});

it('JUnit fails a test for a denial only', () => {
  const xml = junit.render(REPORT);
  expect(xml).toContain('<testsuite name="coredns-guard" tests="3" failures="1" errors="0" skipped="1">');
  expect(xml).toContain(
    'file="./my dns/a.yaml" line="7"><failure type="version-match" message="[version-match] Too &lt;new&gt;.">',
  );
  expect(xml).toContain('<system-out>./my dns/a.yaml:7: [corefile-lint] Odd.</system-out>');
});

it('SARIF has levels, lines and relative URIs', () => {
  const { version, runs } = JSON.parse(sarif.render(REPORT));
  const [{ tool, results }] = runs;
  const physicalLocation = { artifactLocation: { uri: 'my%20dns/a.yaml' }, region: { startLine: 7 } };
  expect(version).toBe('2.1.0');
  expect(results).toMatchObject([
    { ruleId: 'version-match', level: 'error', locations: [{ physicalLocation }] },
    { ruleId: 'corefile-lint', level: 'warning' },
  ]);
  expect(tool.driver.rules[results[0].ruleIndex].id).toBe('version-match');
});

it('JUnit fails a test when --strict does', () => {
  const xml = junit.render({ results: [], notices: [], strictFailure: 'Why.' });
  expect(xml).toContain('failures="1"');
  expect(xml).toContain('name="--strict"><failure message="Why."/>');
});

describe('Markdown', () => {
  const withMessages = (messages) => {
    const findings = messages.map((message) => ({ ...at, rule: 'corefile-lint', severity: 'warn', message }));
    return markdown.render({ results: [{ file: at.file, object, findings, defaults: [] }], notices: [] });
  };

  it.each([
    '@team',
    '#12',
    '<img>',
    '[a](b)',
    '*a*',
    '_a_',
    ':tada:',
    'www.example.com',
    '$x$',
    '&lt',
    '~a~',
  ])('leaves %s nowhere but in a code span', (word) => {
    const [entry] = /^- .*/m.exec(withMessages([`Found ${word} here.`]));
    expect(entry.replace(/`[^`]*`/g, '')).toMatch(/^- \*\*Warning\*\* at , in : {2}Found :? here\.$/);
  });

  it('lets no backtick end a code span', () => {
    expect(withMessages(['a``<b>`'])).toContain('``` a``<b>` ```');
  });

  it('fits into a comment, and says how much was left out', () => {
    const comment = withMessages(Array.from({ length: 2000 }, () => 'é '.repeat(300)));
    const shown = comment.match(/^- /gm).length;
    expect(Buffer.byteLength(comment)).toBeLessThan(65_536);
    expect(comment).toContain(`${2000 - shown} more did not fit`);
  });
});

describe.each(Object.entries({ text, json, junit, sarif, markdown }))('%s', (name, format) => {
  it('says when there is nothing to check', async () => {
    expect(format.render((await check({ 'a.yaml': 'kind: Secret' })).report, false)).toContain(
      'Nothing to check',
    );
  });

  it('keeps hostile text as text', async () => {
    const hostile = '\u001b[2J\u009b\u202e\uffff]]><x>&"';
    const objects = [configWith(`a${hostile}\u0000\ud800`), corednsDeployment(`${hostile}\n::error::forged`)];
    const { report } = await check({ [`${hostile}\n.yaml`]: yamlOf(...objects) });
    const output = format.render(report, false);
    expect(report.results.map(({ findings }) => findings.length > 0)).toEqual([true, true]);
    expect(output.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cf}\p{Cs}]/u);
    expect(output).not.toMatch(/^\s*::error/m);

    const [{ file }] = report.results;
    if (name === 'json') expect(JSON.parse(output).findings[0].file).toBe(file);
    if (name === 'junit') expect(output).not.toMatch(/<x>|\]\]>|\uffff|&(?!amp;|lt;|gt;|quot;)/);
    if (name === 'sarif') {
      const [{ physicalLocation }] = JSON.parse(output).runs[0].results[0].locations;
      expect(fileURLToPath(physicalLocation.artifactLocation.uri)).toBe(file);
    }
  });
});
