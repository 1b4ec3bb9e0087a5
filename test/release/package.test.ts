import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { command, fixture, inProject, listWith, OFFLINE, readData } from './support.js';

const released = readData(fixture('policy.schema.json'));

/** What a schema promises: its keys, their types and defaults, and at least these choices. */
function promisesOf({ type, default: fallback, enum: choices, items, properties }) {
  const keys = Object.entries(properties ?? {}).map(([key, schema]) => [key, promisesOf(schema)]);
  return {
    type,
    ...(fallback !== undefined && { default: fallback }),
    ...(choices && { enum: expect.arrayContaining(choices) }),
    ...(items && { items: promisesOf(items) }),
    ...(properties && { properties: Object.fromEntries(keys) }),
  };
}

it('the package ships the command and the schema', () => {
  expect(readData(inProject('package.json'))).toMatchObject({
    name: 'coredns-guard',
    bin: { 'coredns-guard': 'dist/coredns-guard.js' },
    files: expect.arrayContaining(['dist', 'policy.schema.json']),
  });
  expect(readFileSync(inProject('dist/coredns-guard.js'), 'utf8')).toMatch(/^#!\/usr\/bin\/env .*node/);
});

it('the schema keeps every policy key and rule id, with its default and its choices', () => {
  expect(readData(inProject('policy.schema.json'))).toMatchObject(promisesOf(released));
});

it('the command knows every rule id, with its default severity', async () => {
  const rules = Object.entries(released.properties.rules.properties).map(([id, rule]) => ({
    id,
    defaultConfiguration: expect.objectContaining({ level: rule.default === 'deny' ? 'error' : 'warning' }),
  }));
  const { json } = await command([
    'check',
    ...OFFLINE,
    '-o',
    'sarif',
    inProject('examples/manifests/good.yaml'),
  ]);
  expect(rules).toHaveLength(14);
  expect(json().runs[0].tool.driver.rules).toEqual(listWith(...rules));
});
