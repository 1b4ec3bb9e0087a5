import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { valuesJsonSchema, type JsonSchema } from '../../../scripts/chart/values-schema.js';

const read = (path: string) => readFileSync(new URL(`../../../${path}`, import.meta.url), 'utf8');

it('documents every value that the schema allows', () => {
  const paths = (schema: JsonSchema, prefix: string): string[] =>
    Object.entries((schema.properties ?? {}) as Record<string, JsonSchema>).flatMap(([key, child]) =>
      child.description === undefined ? paths(child, `${prefix}${key}.`) : [prefix + key],
    );
  const documented = [...read('docs/chart-values.md').matchAll(/^\| `([\w.]+)`/gm)].map(([, path]) => path);
  expect(documented).toEqual(paths(valuesJsonSchema(), ''));
});

it("gives the chart the package's version", () => {
  expect(parse(read('charts/coredns-guard/Chart.yaml')).appVersion).toBe(
    JSON.parse(read('package.json')).version,
  );
});
