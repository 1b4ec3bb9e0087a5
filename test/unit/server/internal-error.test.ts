import { pino } from 'pino';
import { expect, it } from 'vitest';
import { reviewOf } from '../../../scripts/lab/review.js';
import { CallerProof } from '../../../src/server/caller-proof.js';
import { Metrics } from '../../../src/server/metrics.js';
import { webhookServer } from '../../../src/server/webhook-server.js';
import { deployment, settingsOf } from '../../support/engine.js';

const guard = {
  validate() {
    throw new Error('a bug');
  },
  mutate: () => Promise.reject(new Error('a bug')),
};

it.each(['validate', 'mutate'])('a bug in %s is a logged HTTP 500, not a verdict', async (webhook) => {
  const logged = [];
  const log = pino({}, { write: (line) => logged.push(JSON.parse(line)) });
  const metrics = new Metrics({
    audit: () => undefined,
    snapshotAgeSeconds: () => 0,
    certificateExpiry: () => undefined,
  });
  const app = webhookServer({
    enforcer: () => ({ guard, settings: settingsOf() }),
    proof: new CallerProof(),
    metrics,
    certificate: {},
    log,
    isDraining: () => false,
  });

  const answer = await app.inject({
    method: 'POST',
    url: `/${webhook}`,
    payload: reviewOf(deployment('1.11.3')),
  });
  expect([answer.statusCode, answer.json()]).toEqual([
    500,
    { code: 500, message: 'internal error: see the log of coredns-guard' },
  ]);
  expect(logged).toMatchObject([{ err: { message: 'a bug' } }]);
  expect(await metrics.registry.metrics()).toContain(`webhook="${webhook}",decision="error"} 1`);
});
