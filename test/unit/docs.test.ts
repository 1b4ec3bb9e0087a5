// The manual is held to the code: what exists is documented, and what is documented exists.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { generatedFiles } from '../../scripts/generated-files.js';
import { inProject } from '../../scripts/project-files.js';
import { buildProgram } from '../../src/cli/program.js';
import { Metrics } from '../../src/server/metrics.js';
import { parseSettings, policyJsonSchema } from '../../src/policy/policy-file.js';
import { RULE_IDS, RULES } from '../../src/policy/rules/index.js';
import { commandsOf } from '../support/manual.js';

const read = (path) => readFileSync(inProject(path), 'utf8');
const filesIn = (folder, ending) =>
  readdirSync(inProject(folder))
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));
const captures = (text, pattern) => [...text.matchAll(pattern)].map(([, ...groups]) => groups);
const PAGES = [...filesIn('.', '.md'), ...filesIn('docs', '.md'), 'certs/README.md'];

describe('docs/rules.md', () => {
  it('lists every rule with its default', () => {
    expect(captures(read('docs/rules.md'), /^\| \[`([a-z-]+)`\]\S+ +\| (\w+)/gm)).toEqual(
      RULES.map(({ id, severity }) => [id, severity]),
    );
  });

  it('has a section for every rule', () => {
    expect(captures(read('docs/rules.md'), /^### (.*)/gm).flat()).toEqual(RULE_IDS);
  });
});

describe('docs/policy.md', () => {
  function keysOf({ properties }, prefix = '') {
    return Object.entries(properties).flatMap(([name, schema]) => {
      if (schema.properties && name !== 'rules') return keysOf(schema, `${prefix}${name}.`);
      const shown =
        schema.default === undefined || name === 'rules'
          ? undefined
          : JSON.stringify(schema.default).replaceAll('"', '');
      return [
        [prefix + name, shown],
        ...(schema.items?.properties ? keysOf(schema.items, `${prefix}${name}[].`) : []),
      ];
    });
  }

  it('lists every key with its default', () => {
    const [, table] = read('docs/policy.md').split(/^## (?:Keys|Versions)$/m);
    const keys = keysOf(policyJsonSchema()).filter(([key]) => !key.includes('[]'));
    expect(captures(table, /^\| `(\S+)` +\| (?:`(\S+)`)?/gm)).toEqual(keys);
  });

  it('shows every key of a list entry in an example', () => {
    const examples = captures(read('docs/policy.md') + read('docs/air-gap.md'), /```yaml\n(.*?)```/gs).join();
    const keys = keysOf(policyJsonSchema()).flatMap(([key]) => key.split('[].').slice(1));
    expect(keys.filter((key) => !examples.includes(`${key}:`))).toEqual([]);
  });

  it('and the examples show policies that load', () => {
    const shown = ['docs/policy.md', 'docs/air-gap.md', 'docs/control-planes.md'].flatMap((page) =>
      captures(read(page), /```yaml\n(.*?)```/gs).flat(),
    );
    const texts = [...shown, ...filesIn('examples/policies', '.yaml').map(read)];
    expect(texts.length).toBeGreaterThan(3);
    expect(texts.flatMap((text) => parseSettings(text).faults ?? [])).toEqual([]);
  });
});

it('docs/metrics.md lists every metric with its labels, and the alerts use no other', () => {
  const { registry } = new Metrics({
    audit: () => undefined,
    snapshotAgeSeconds: () => 0,
    certificateExpiry: () => undefined,
  });
  const own = registry.getMetricsAsArray().filter(({ name }) => name.startsWith('coredns_guard_'));
  const documented = captures(read('docs/metrics.md'), /^\| `(coredns_guard_\w+)` +\|([^|]*)/gm);
  expect(documented.map(([name, labels]) => [name, labels.match(/\w+/g) ?? []])).toEqual(
    own.map(({ name, labelNames }) => [name, labelNames]),
  );

  const alerted = read('charts/coredns-guard/templates/prometheus-rule.yaml').match(/coredns_guard_\w+/g);
  expect(alerted.filter((used) => !own.some(({ name }) => used.startsWith(name)))).toEqual([]);
});

describe('the commands', () => {
  const { commands } = buildProgram();

  it('are all listed', () => {
    const listed = captures(read('docs/commands.md'), /^\| \[`(\w+)`\]/gm).flat();
    expect(listed.sort()).toEqual(commands.map((command) => command.name()).sort());
  });

  it('have every flag that an example passes', () => {
    const unknown = commandsOf('coredns-guard').flatMap(({ line, args }) => {
      const named = (among, name) => among?.find((command) => command.name() === name);
      const command = named(named(commands, args[0])?.commands, args[1]) ?? named(commands, args[0]);
      const flags = line.split(/ [#|;]/)[0].match(/(?<= )--[a-z-]+/g) ?? [];
      return flags.filter((flag) => !command?.options.some(({ long }) => long === flag));
    });
    expect(unknown).toEqual([]);
  });
});

it('the manual has at most 20,000 words, so that people finish it', () => {
  const text = ['README.md', ...filesIn('docs', '.md')].map(read).join('\n');
  expect(text.match(/\S+/g).length).toBeLessThanOrEqual(20_000);
});

it.each(PAGES)('every link in %s leads somewhere', (page) => {
  const anchorsOf = (path) =>
    captures(read(path), /^#+ (.*)/gm).map(([title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = captures(read(page), /\]\((?!https?:)([^#)]*)(?:#([^)]*))?\)/g).filter(([file, anchor]) => {
    const path = file === '' ? page : join(dirname(page), file);
    return !existsSync(inProject(path)) || (anchor !== undefined && !anchorsOf(path).includes(anchor));
  });
  expect(broken).toEqual([]);
});

it('the README lists every page', () => {
  expect(filesIn('docs', '.md').filter((page) => !read('README.md').includes(`](${page})`))).toEqual([]);
});

it('the generated files are current: run "npm run generate" if not', async () => {
  for (const [path, text] of Object.entries(await generatedFiles())) expect(read(path), path).toBe(text);
});
