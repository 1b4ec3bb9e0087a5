import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { expect, it, onTestFinished } from 'vitest';
import { LOOPBACK } from '../../../scripts/lab/ports.js';
import { askAddress, overUdp, replyText } from '../../../src/audit/dns-query.js';

const NAME = 'kubernetes.default.svc.cluster.local.';
const [A, AAAA] = [1, 28];
const [HEADER_BYTES, NO_ERROR] = [12, 0];

/** `decide` returns an rcode, the bytes of an address, or undefined to drop the question. */
async function askMock(decide) {
  const socket = createSocket('udp4');
  const types = [];
  socket.on('message', (query, from) => {
    const end = query.indexOf(0, HEADER_BYTES) + 5;
    const type = query.readUInt16BE(end - 4);
    const result = decide(type, types.push(type));
    if (result === undefined) return;
    const hasRecord = Array.isArray(result);
    const header = [query[0], query[1], 0x85, hasRecord ? NO_ERROR : result, 0, 1, 0, +hasRecord, 0, 0, 0, 0];
    const record = hasRecord
      ? [0xc0, HEADER_BYTES, 0, type, 0, 1, 0, 0, 0, 5, 0, result.length, ...result]
      : [];
    socket.send(
      Buffer.from([...header, ...query.subarray(HEADER_BYTES, end), ...record]),
      from.port,
      from.address,
    );
  });
  await once(socket.bind(0, LOOPBACK), 'listening');
  onTestFinished(() => void socket.close());
  const reply = await askAddress(overUdp(LOOPBACK, socket.address().port, 500), NAME);
  return { reply: replyText(reply), types };
}

it('asks once when the answer comes', async () => {
  expect(await askMock(() => [192, 0, 2, 1])).toEqual({ reply: '192.0.2.1', types: [A] });
});

it('asks again after a lost packet', async () => {
  const result = await askMock((_, count) => (count === 1 ? undefined : [192, 0, 2, 1]));
  expect(result).toEqual({ reply: '192.0.2.1', types: [A, A] });
});

it('takes an IPv6 address for an answer', async () => {
  const result = await askMock((type) => (type === AAAA ? Array(16).fill(1) : NO_ERROR));
  expect(result).toEqual({ reply: '101:101:101:101:101:101:101:101', types: [A, AAAA] });
});

it.each([
  ['no record', NO_ERROR],
  ['SERVFAIL', 2],
  ['NXDOMAIN', 3],
  ['REFUSED', 5],
  ['no answer', undefined],
])('reports %s', { timeout: 30_000 }, async (reply, rcode) => {
  expect((await askMock(() => rcode)).reply).toBe(reply);
});
