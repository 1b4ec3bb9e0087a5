import { expect, it } from 'vitest';
import { readReloadLog } from '../../../src/cluster/pod-logs.js';

const at = (second, text) => `2026-01-01T00:00:0${second}.5Z ${text}`;
const running = (hash) => `[INFO] plugin/reload: Running configuration SHA512 = ${hash}`;
const FAILED = '[ERROR] plugin/reload: Corefile changed but reload failed: no such plugin';

async function read(lines, earlier?) {
  const api = { stream: async (_, onLine) => (lines.forEach((line) => onLine(line)), { ok: true }) };
  const pod = { namespace: 'kube-system', name: 'coredns-1', container: 'coredns' };
  return (await readReloadLog({ api, deadlineMs: 1000 }, pod, earlier)).value;
}

it('follows loads and failures from one read to the next', async () => {
  const first = await read([at(1, running('aa')), at(1, 'CoreDNS-1.12.1'), at(2, FAILED)]);
  expect(first.log).toMatchObject({
    isWhole: true,
    loaded: { hash: 'aa' },
    failed: { error: 'no such plugin' },
  });
  expect((await read([at(2, FAILED), at(3, running('bb'))], first)).log).toEqual({
    isWhole: true,
    loaded: { hash: 'bb', at: expect.any(Number) },
  });
});

it('forgets what it knew once the log was rotated', async () => {
  const first = await read([at(1, running('aa'))]);
  expect((await read([at(5, '[INFO] a query')], first)).log).toEqual({ isWhole: false });
});

it('takes no logged query for a reload', async () => {
  const query = `[INFO] 192.0.2.1:1 - 1 "A IN ${running('cc')}. udp"`;
  expect((await read([at(1, query)])).log.loaded).toBeUndefined();
});
