// Model-written, model-labelled writes, each after a public bug report. Those that need RBAC run on a cluster.
import { describe, expect, it } from 'vitest';
import incidents from '../../fixtures/incidents.json' with { type: 'json' };
import { judge } from '../../support/engine.js';

describe('incidents', () => {
  it.each(incidents.filter(({ needs }) => needs === undefined))('$id: $expect', (incident) => {
    const result = judge(incident.write, incident);
    const reporting = { deny: result.denied, warn: result.warned }[incident.expect];
    if (reporting)
      expect(
        reporting.filter((rule) => incident.rules.includes(rule)),
        result.text,
      ).not.toEqual([]);
    if (incident.expect !== 'deny') expect(result.denied, result.text).toEqual([]);
    expect(result.filled.image).toBe(incident.expect === 'mutate' ? incident.image : undefined);
  });
});
