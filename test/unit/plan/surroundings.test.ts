import { expect, it } from 'vitest';
import { corednsConfigMap } from '../../../scripts/lab/objects.js';
import { planUpgrade } from '../../../src/upgrade/plan/plan.js';
import { deployment, settingsOf, viewOf } from '../../support/engine.js';

function planOn(node, policy = {}) {
  const live = [deployment('1.12.1'), corednsConfigMap(), { apiVersion: 'v1', kind: 'Node', ...node }];
  return planUpgrade(viewOf('1.34.3', live), viewOf('1.35.0').kubernetes, settingsOf(policy));
}

const ARM = { metadata: { name: 'a', labels: { 'kubernetes.io/arch': 'arm64' } } };

it('warns of what keeps the next pod out, and of nothing on a healthy cluster', () => {
  const tainted = { ...ARM, spec: { taints: [{ key: 'gpu', effect: 'NoSchedule' }] } };
  expect(planOn(tainted)).toMatchObject({
    blocked: false,
    warnings: [expect.stringContaining('[pod-placement]')],
  });
  expect(planOn(ARM)).toMatchObject({ blocked: false, warnings: [] });
});

it.each([
  ['v1.14.5', 'never published'],
  ['v1.14.3', 'only for amd64'],
])('is blocked by a pin on %s', (pin, cause) => {
  const blocker = expect.objectContaining({
    rule: 'image-reference',
    message: expect.stringContaining(cause),
  });
  expect(planOn(ARM, { version: { pin } }).blockers).toContainEqual(blocker);
});
