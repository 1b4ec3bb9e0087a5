// Model-written, model-labelled writes and deletions. Those with a source are modelled on a public bug report.
import { describe, expect, it } from 'vitest';
import { evaluate } from '../../../src/policy/evaluate.js';
import { findingText } from '../../../src/policy/finding.js';
import images from '../../fixtures/images.json' with { type: 'json' };
import cluster from '../../fixtures/incidents-cluster.json' with { type: 'json' };
import path from '../../fixtures/incidents-path.json' with { type: 'json' };
import incidents from '../../fixtures/incidents.json' with { type: 'json' };
import verdicts from '../../fixtures/verdicts.json' with { type: 'json' };
import { decoded, judge, settingsOf, viewOf } from '../../support/engine.js';

function resultOf(incident) {
  if (incident.delete === undefined) return judge(incident.write, incident);
  const view = viewOf(incident.kubernetes, incident.live);
  const change = { writes: [], deletes: [decoded(incident.delete)], cluster: view };
  return { findings: evaluate(change, settingsOf(incident.policy)), filled: {} };
}

describe.each(Object.entries({ incidents, path, verdicts, images, cluster }))('%s', (_, cases) => {
  // The others run on a real API server.
  it.each(cases.filter(({ needs }) => needs === undefined))('$id: $expect', (incident) => {
    const { findings, filled } = resultOf(incident);
    const text = findings.map(findingText).join('\n');
    const rulesThat = (...severities) =>
      findings.filter(({ severity }) => severities.includes(severity)).map(({ rule }) => rule);
    const { expect: verdict, rules, quiet = [], orDeny = false } = incident;
    if (['deny', 'warn'].includes(verdict)) {
      const reported = rulesThat(verdict, ...(orDeny ? ['deny'] : []));
      expect(
        reported.filter((rule) => rules.includes(rule)),
        text,
      ).not.toEqual([]);
    }
    if (verdict !== 'deny' && !orDeny) expect(rulesThat('deny'), text).toEqual([]);
    expect(
      rulesThat('warn').filter((rule) => quiet.includes(rule)),
      text,
    ).toEqual([]);
    expect(filled.image).toBe(verdict === 'mutate' ? incident.image : undefined);
  });
});
