import { describe, expect, it, vi } from 'vitest';
import { corednsConfigMap, corefile } from '../../../scripts/lab/objects.js';
import { EngineThread } from '../../../src/server/engine-thread.js';
import { serverEngine } from '../../../src/server/server-engine.js';
import { decoded, deployment, settingsOf, viewOf } from '../../support/engine.js';

// Stands in for the engine. A job's name says what it does.
const SCRIPT = `
import { parentPort, threadId } from 'node:worker_threads';
const kept = [];
parentPort.on('message', ({ name }) => {
  if (name === 'exit') process.exit(1);
  while (name === 'grow') kept.push(new Array(1000).fill(1.5));
  while (name === 'spin');
  const result = name === 'bug' ? { error: new TypeError('a bug') } : { output: threadId };
  parentPort.postMessage({ ...result, heapBytes: name === 'swell' ? 1e8 : 1e7 });
});`;

function threadWith(options = {}) {
  const script = new URL(`data:text/javascript,${encodeURIComponent(SCRIPT)}`);
  const thread = new EngineThread({ script, graceMs: 10, ...options });
  const run = (name = 'answer', terms = {}) =>
    thread.run(
      { name, input: { cluster: viewOf() }, settings: {} },
      { urgency: 'review', size: 100, ...terms },
    );
  return { thread, run };
}

const statusesOf = async (jobs) =>
  (await Promise.allSettled(jobs)).map(({ reason }) => reason?.statusCode ?? 200);

describe('the engine thread', () => {
  it('starts with the first job, serves the next too, and stops when idle', async () => {
    const { thread, run } = threadWith({ idleMs: 20 });
    expect(thread.isRunning).toBe(false);
    const [first, second] = await Promise.all([run(), run()]);
    expect(second).toBe(first);
    await vi.waitFor(() => expect(thread.isRunning).toBe(false));
    expect(await run()).not.toBe(first);
  });

  it('serves the next job after one that has swollen its heap, and then stops early', async () => {
    const { thread, run } = threadWith({ idleMs: 600_000 });
    const [first, second] = await Promise.all([run('swell'), run('swell')]);
    expect(second).toBe(first);
    await vi.waitFor(() => expect(thread.isRunning).toBe(false), 30_000);
  });

  it.each([
    ['exit', undefined],
    ['grow', expect.objectContaining({ code: 'ERR_WORKER_OUT_OF_MEMORY' })],
  ])('fails only the job that ends it by %s', async (name, cause) => {
    const { run } = threadWith({ heapMib: 16 });
    const [fatal, next] = await Promise.allSettled([run(name), run()]);
    expect(fatal.reason.message).toBe('the thread for large Corefiles ended');
    expect(fatal.reason.cause).toEqual(cause);
    expect(fatal.reason.statusCode).toBeUndefined();
    expect(next.status).toBe('fulfilled');
  });

  it("passes on a job's own exception", async () => {
    await expect(threadWith().run('bug')).rejects.toThrow('a bug');
  });

  it('drops the jobs of callers that have gone, running or waiting', async () => {
    const { run } = threadWith();
    const caller = new AbortController();
    const gone = Promise.allSettled([1, 2].map(() => run('spin', { signal: caller.signal })));
    const next = run();
    caller.abort('gone');
    expect(await gone).toMatchObject([{ reason: 'gone' }, { reason: 'gone' }]);
    expect(await next).toBeGreaterThan(0);
    await expect(run('spin', { signal: caller.signal })).rejects.toBe('gone');
  });

  it.each([
    ['a much smaller write', {}, { size: 10 }],
    ['a repair, however large', {}, { urgency: 'repair', size: 1000 }],
    ['the API server', { urgency: 'review without proof' }, { size: 1000 }],
    ['any review', { urgency: 'background' }, { urgency: 'review without proof' }],
  ])('interrupts a job for %s, and takes it up again', async (_, slow, urgent) => {
    const { thread, run } = threadWith({ idleMs: 0 });
    const caller = new AbortController();
    const endless = Promise.allSettled([1, 2].map(() => run('spin', { ...slow, signal: caller.signal })));
    const first = await run('answer', urgent);
    expect(await run('answer', urgent)).toBeGreaterThan(first);
    caller.abort('gone');
    expect(await endless).toMatchObject([{ reason: 'gone' }, { reason: 'gone' }]);
    await vi.waitFor(() => expect(thread.isRunning).toBe(false));
  });

  it('sheds the least urgent of what does not fit in the queue', async () => {
    const few = threadWith({ maxWaiting: 1 });
    expect(await statusesOf([few.run(), few.run(), few.run()])).toEqual([200, 200, 503]);
    const { run } = threadWith({ maxWaitingSize: 200 });
    expect(await statusesOf([run(), run(), run(), run('answer', { size: 10 })])).toEqual([
      200, 200, 503, 200,
    ]);
  });
});

describe("the server's engine", () => {
  const usual = corednsConfigMap();
  const large = corednsConfigMap(corefile({ plugins: Array(2000).fill('# a long comment') }));
  const importing = corednsConfigMap(`(a) {\n${'log\n'.repeat(200)}}\n. {\n${'import a\n'.repeat(100)}}`);
  const running = deployment('1.11.3');

  it.each([
    ['a usual Corefile', usual, undefined, [usual, running], false],
    ['a large Corefile', large, undefined, [usual, running], true],
    ['a usual Corefile in place of a large one', usual, large, [], true],
    ['a Deployment that mounts a large Corefile', running, undefined, [large], true],
    ['a short Corefile that imports multiply', importing, undefined, [], true],
  ])('chooses the thread for %s', (_, object, old, live, isHandedOver) => {
    const run = vi.fn();
    const writes = [{ object: decoded(object), old: old && decoded(old), origin: 'api' }];
    const result = serverEngine({ run })(
      'evaluate',
      { writes, cluster: viewOf('1.32.3', live) },
      settingsOf(),
    );
    expect([run.mock.calls.length > 0, Array.isArray(result?.findings)]).toEqual([
      isHandedOver,
      !isHandedOver,
    ]);
  });
});
