import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, expect, it } from 'vitest';
import { parse } from 'yaml';
import { startGuard } from '../../../scripts/lab/guard.js';
import { answersOk } from '../../../scripts/lab/http.js';
import { corednsConfigMap, corefile } from '../../../scripts/lab/objects.js';
import { reviewOf } from '../../../scripts/lab/review.js';
import { usageOf } from '../../../scripts/lab/usage.js';
import { waitFor } from '../../../scripts/lab/wait.js';
import { MAX_BODY_BYTES } from '../../../src/server/body.js';
import { CHART } from '../../support/chart.js';
import { deployment } from '../../support/engine.js';
import { post, stalledRequest } from '../../support/https.js';
import { inLongRun, isLongRun } from '../../support/long-run.js';

const MIB = 1024 * 1024;
const MEMORY_CAP_MIB = parseInt(parse(readFileSync(`${CHART}/values.yaml`, 'utf8')).resources.limits.memory);

let guard;
beforeAll(async () => {
  guard = await startGuard({ kubernetesVersion: '1.32.3' });
});
afterAll(() => guard?.stop());

const verdict = async (review) => (await post(guard, '/validate', review)).body.response?.allowed;
const withExtra = (json) =>
  JSON.stringify(reviewOf(deployment('1.13.1'), undefined, { extra: 0 })).replace(
    '"extra":0',
    `"extra":${json}`,
  );
const ofSize = (bytes) => withExtra(`"${'x'.repeat(bytes - withExtra('""').length)}"`);
const lines = (line) => {
  const all = [];
  for (let at = 0, size = 0; size < MIB - 2000; at++) size += all[all.push(line(at)) - 1].length + 1;
  return all.join('\n');
};

afterEach(async () => {
  expect([
    await verdict(reviewOf(deployment('1.11.3'))),
    await verdict(reviewOf(deployment('1.13.1'))),
  ]).toEqual([true, false]);
  if (process.platform === 'linux') expect(usageOf(guard.process.pid).peakMib).toBeLessThan(MEMORY_CAP_MIB);
});

it('judges a review of exactly 7 MiB', async () => {
  expect(await verdict(ofSize(MAX_BODY_BYTES))).toBe(false);
});

it.each([{}, { 'transfer-encoding': 'chunked' }])(
  'refuses a byte more with 413, given the headers %j',
  async (headers) => {
    expect(await post(guard, '/validate', ofSize(MAX_BODY_BYTES + 1), { headers })).toMatchObject({
      status: 413,
      body: { message: expect.stringContaining('7 MiB') },
    });
  },
);

it('sends the 413 before the body has arrived', async () => {
  const socket = await stalledRequest(guard, 100 * MIB);
  expect(String(await once(socket, 'data'))).toMatch(/^HTTP\/1.1 413/);
  socket.destroy();
});

it.each([
  ['loops', corefile() + lines((at) => `zone${at}.test {\nforward . 127.0.0.1\n}`), false],
  ...inLongRun(
    [
      'host entries',
      corefile({
        plugins: ['hosts {', lines((at) => `192.0.2.1 host${at}.example.test`), 'fallthrough', '}'],
      }),
      true,
    ],
    ['stub zones', corefile() + lines((at) => `zone${at}.test {\nforward . 192.0.2.1\n}`), true],
    ['unknown plugins', corefile({ plugins: [lines((at) => `x${at}`)] }), false],
    ['one-letter tokens', corefile({ plugins: [lines(() => 'x')] }), false],
  ),
])('judges a 1 MiB Corefile of %s', async (_, text, allowed) => {
  const old = corednsConfigMap(corefile() + lines((at) => `zone${at}.test {\nforward . 192.0.2.2\n}`));
  expect(await verdict(reviewOf(corednsConfigMap(text), old))).toBe(allowed);
});

it('answers probes and small reviews while it judges a large Corefile', async () => {
  const large = corednsConfigMap(corefile() + lines((at) => `zone${at}.test {\nforward . 192.0.2.1\n}`));
  let isJudged = false;
  const judging = verdict(reviewOf(large)).finally(() => (isJudged = true));
  // A server that judged it in its own thread could answer only the few that come before the body is in.
  for (let count = 0; count < 10; count++) {
    expect(await answersOk(`${guard.opsUrl}/healthz`)).toBe(true);
    expect(await verdict(reviewOf(deployment('1.13.1')))).toBe(false);
  }
  expect(isJudged).toBe(false);
  expect(await judging).toBe(true);
});

it('judges deeply nested JSON, up to the limit on objects and arrays', async () => {
  const nested = (depth) => withExtra('['.repeat(depth) + ']'.repeat(depth));
  expect(await verdict(nested(40_000))).toBe(false);
  expect(await post(guard, '/validate', nested(3_000_000))).toMatchObject({
    status: 400,
    body: { message: expect.stringContaining('objects and arrays') },
  });
});

it('judges a pod with absurdly many containers', async () => {
  const crowd = deployment('1.13.1', ({ pod }) => pod.containers.push(...Array(40_000).fill({ image: '-' })));
  expect(await verdict(reviewOf(crowd))).toBe(false);
});

it('sheds large reviews that arrive together, and takes them again afterwards', async () => {
  const large = ofSize(6 * MIB);
  const answers = await Promise.all(Array.from({ length: 20 }, () => post(guard, '/validate', large)));
  expect(answers.filter(({ status, body }) => status !== 503 && body.response?.allowed !== false)).toEqual(
    [],
  );
  expect(await verdict(large)).toBe(false);
});

it('frees what abandoned bodies held', async () => {
  for (let count = 0; count < 6; count++)
    (await stalledRequest(guard, 7 * MIB, 'x'.repeat(5 * MIB))).destroy();
  const large = ofSize(MAX_BODY_BYTES);
  expect(
    await waitFor(
      'room for a large review',
      async () => (await post(guard, '/validate', large)).status === 200,
    ),
  ).toBe(true);
});

const CROWD = isLongRun ? 1000 : 200;

it.runIf(isLongRun)(`answers while ${CROWD} connections stall, and ends those`, async () => {
  const sockets = [];
  const closed = [];
  for (let batch = 0; batch < CROWD / 100; batch++) {
    const opened = await Promise.all(Array.from({ length: 100 }, () => stalledRequest(guard, 1000)));
    closed.push(...opened.map((socket) => new Promise((resolve) => socket.resume().on('close', resolve))));
    sockets.push(...opened);
  }
  expect(await verdict(reviewOf(deployment('1.13.1')))).toBe(false);
  await Promise.all(closed);
  expect(sockets.filter(({ destroyed }) => !destroyed)).toEqual([]);
});

it(`answers ${CROWD} reviews that arrive at once`, async () => {
  const reviews = Array.from({ length: CROWD }, (_, at) =>
    reviewOf(deployment(at % 2 ? '1.11.3' : '1.13.1')),
  );
  const verdicts = await Promise.all(reviews.map(verdict));
  expect(verdicts).toEqual(reviews.map((_, at) => at % 2 === 1));
});
