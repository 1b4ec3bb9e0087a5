import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Reflector, WATCH_TIMING } from '../../../src/cluster/reflector.js';

const ENDED = { ok: true };
const event = (type, resourceVersion) => ({ type, object: { metadata: { resourceVersion } } });
const silence = (_, signal) =>
  new Promise((resolve) => signal.addEventListener('abort', () => resolve(ENDED)));

/** Each script plays one watch. Those after the last stay silent. */
function reflect(scripts, timing = {}) {
  const log = [];
  const api = {
    stream({ path, signal }, send) {
      log.push(`watch from ${/resourceVersion=(\d+)/.exec(path)[1]}`);
      return (scripts.shift() ?? silence)(send, signal);
    },
  };
  const reflection = {
    async list() {
      log.push('list');
      return { ok: true, value: '1' };
    },
    apply: (_, isDeleted) => log.push(isDeleted ? 'deleted' : 'changed'),
    loseWatch: ({ reason }) => log.push(reason.replace('the watch of Service a/b ', '')),
  };
  const target = { label: 'Service a/b', path: (query) => `?${new URLSearchParams(query)}` };
  const reflector = new Reflector(api, target, reflection, {
    ...WATCH_TIMING,
    firstPauseMs: 1,
    ...timing,
  });
  void reflector.run();
  onTestFinished(() => reflector.stop());
  return {
    reflector,
    log,
    beginsWith: (...steps) => expect.poll(() => log.slice(0, steps.length)).toEqual(steps),
  };
}

const sending =
  (...events) =>
  async (send) => {
    events.forEach(send);
    return ENDED;
  };

it('goes on from the last event or bookmark, without a list', async () => {
  const watch = sending(event('MODIFIED', '2'), event('DELETED', '3'), event('BOOKMARK', '9'));
  await reflect([watch], { shortestMs: 0 }).beginsWith(
    'list',
    'watch from 1',
    'changed',
    'deleted',
    'watch from 9',
  );
});

it.each([
  ['fell too far behind', sending({ type: 'ERROR', object: { code: 410 } })],
  ['failed: no leader', sending({ type: 'ERROR', object: { code: 500, message: 'no leader' } })],
  ['sent something other than an event', sending({})],
  ['ended at once', sending()],
  ['went silent', silence],
])('lists again after a watch that %s', async (reason, watch) => {
  await reflect([watch], { watchMs: 20, graceMs: 1 }).beginsWith('list', 'watch from 1', reason, 'list');
});

it.each([{ status: 429, retryAfterMs: 30_000 }, { status: 403 }])(
  'is not hurried after %o',
  async (answer) => {
    const { reflector, log } = reflect([async () => ({ ok: false, reason: 'no', ...answer })]);
    await vi.waitUntil(() => log.includes('no'));
    expect(reflector.hurry()).toBe(false);
    await sleep(30);
    expect(log).toEqual(['list', 'watch from 1', 'no']);
  },
);
