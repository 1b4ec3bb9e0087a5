import { expect, it } from 'vitest';
import { Metrics } from '../../../src/server/metrics.js';

it.each([
  ['yes', ['1']],
  ['no', ['0']],
  ['unknown', []],
])('the answer %s to "would DNS come back?" gives the samples %j', async (answer, samples) => {
  const report = { findings: [], running: [], recovery: { answer }, outages: 3 };
  const { registry } = new Metrics({
    audit: () => report,
    snapshotAgeSeconds: () => 0,
    certificateExpiry: () => undefined,
  });
  const text = await registry.metrics();
  expect(text.match(/(?<=^coredns_guard_dns_would_recover ).*/gm) ?? []).toEqual(samples);
  expect(text).toContain('\ncoredns_guard_outages_total 3\n');
});
