import { pino } from 'pino';
import { describe, expect, it } from 'vitest';
import { Auditor } from '../../../src/audit/auditor.js';
import { EVENT_WINDOW_MS, EventRecorder, MAX_EVENTS_PER_WINDOW } from '../../../src/audit/events.js';
import { admission } from '../../support/admission.js';
import { deployment, settingsOf, viewOf } from '../../support/engine.js';
import { fakeApi } from '../../support/fake-api.js';

const log = pino({ level: 'silent' });
const object = { kind: 'Deployment', namespace: 'kube-system', name: 'coredns' };
const event = (message, reason = 'Denied') => ({ reason, object, apiVersion: 'apps/v1', uid: 'u', message });

describe('EventRecorder', () => {
  it('writes a repeated Event once in a window, under a name that replicas share', async () => {
    const api = fakeApi();
    let now = 0;
    const replicas = [0, 1].map(() => new EventRecorder(api, log, () => now));
    for (let retry = 0; retry < 120; retry++) await replicas[retry % 2].record(event('no'));
    now = EVENT_WINDOW_MS;
    await replicas[0].record(event('no'));
    const [first, second, later, ...rest] = api.calls.map(({ body }) => body.metadata.name);
    expect([first === second, first === later, rest]).toEqual([true, false, []]);
  });

  it('bounds a flood, and still has room for drift', async () => {
    const api = fakeApi();
    const events = new EventRecorder(api, log, () => 0);
    for (let count = 0; count < 1000; count++) await events.record(event(`no ${count}`));
    await events.record(event('drift\n\u001b', 'Drift'));
    expect(api.calls).toHaveLength(MAX_EVENTS_PER_WINDOW + 1);
    expect(api.calls.at(-1).body.message).toBe('drift\\u000a\\u001b');
  });
});

describe('Auditor', () => {
  it('audits on a change or at the interval, and reports what an upgrade left behind', async () => {
    const live = [deployment('1.11.3')];
    const { cluster } = admission({ live });
    const recorded = [];
    let now = 0;
    const events = { record: async (each) => void recorded.push(each) };
    const auditor = new Auditor({
      settings: settingsOf(),
      cluster,
      events,
      log,
      intervalMs: 60_000,
      now: () => now,
    });

    await auditor.auditIfDue();
    await auditor.auditIfDue();
    expect([cluster.reads.length, auditor.report.findings, recorded]).toEqual([1, [], []]);
    now = 60_000;
    await auditor.auditIfDue();
    expect(cluster.reads).toHaveLength(2);

    cluster.view = viewOf('1.34.3', live);
    await auditor.auditIfDue();
    expect(recorded).toMatchObject([
      { reason: 'Drift', message: expect.stringContaining('[version-match]') },
    ]);
  });
});
