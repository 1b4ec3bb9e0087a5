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
  const result = name === 'bug' ? { error: new TypeError('a bug') } : { output: threadId };
  parentPort.postMessage({ ...result, heapBytes: name === 'swell' ? 1e8 : 1e7 });
});`;

const threadWith = (options = {}) =>
  new EngineThread({ script: new URL(`data:text/javascript,${encodeURIComponent(SCRIPT)}`), ...options });
const job = (name = 'answer') => ({ name, input: { cluster: viewOf() }, settings: {} });

describe('the engine thread', () => {
  it('starts with the first job, serves the next too, and stops when idle', async () => {
    const thread = threadWith({ idleMs: 20 });
    expect(thread.isRunning).toBe(false);
    const [first, second] = await Promise.all([thread.run(job()), thread.run(job())]);
    expect(second).toBe(first);
    await vi.waitFor(() => expect(thread.isRunning).toBe(false));
    expect(await thread.run(job())).not.toBe(first);
  });

  it('is replaced after a job that has swollen its heap', async () => {
    const thread = threadWith();
    const [first, second] = await Promise.all([thread.run(job('swell')), thread.run(job())]);
    expect(second).not.toBe(first);
  });

  it.each([
    ['exit', undefined],
    ['grow', expect.objectContaining({ code: 'ERR_WORKER_OUT_OF_MEMORY' })],
  ])('fails only the job that ends it by %s', async (name, cause) => {
    const thread = threadWith({ heapMib: 16 });
    const [fatal, next] = await Promise.allSettled([thread.run(job(name)), thread.run(job())]);
    expect(fatal.reason.message).toBe('the thread for large Corefiles ended');
    expect(fatal.reason.cause).toEqual(cause);
    expect(fatal.reason.statusCode).toBeUndefined();
    expect(next.status).toBe('fulfilled');
  });

  it("passes on a job's own exception", async () => {
    await expect(threadWith().run(job('bug'))).rejects.toThrow('a bug');
  });

  it('sheds what does not fit in the queue, and what has waited too long', async () => {
    const statuses = async (thread) =>
      (await Promise.allSettled([1, 2, 3].map(() => thread.run(job())))).map(
        ({ reason }) => reason?.statusCode ?? 200,
      );
    expect(await statuses(threadWith({ maxWaiting: 1 }))).toEqual([200, 200, 503]);
    expect(await statuses(threadWith({ maxWaitMs: 0 }))).toEqual([200, 503, 503]);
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
