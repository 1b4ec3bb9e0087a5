// A closed loop over raw TLS sockets. An HTTP client would need more CPU than the server it measures.
import { once } from 'node:events';
import { json } from 'node:stream/consumers';
import { connect } from 'node:tls';
import { COUNTER, type LoadResult, loadSchema } from './load.js';
import { percentile } from './measure.js';

const load = loadSchema.parse(await json(process.stdin));
const { hostname: host, port } = new URL(load.url);

const requests = load.calls.map(({ path, body, expect }) => {
  const head = `POST ${path} HTTP/1.1\r\nHost: ${host}\r\nContent-Type: application/json\r\nContent-Length: ${Buffer.byteLength(body)}\r\n\r\n`;
  const bytes = Buffer.from(head + body);
  const counters = [...bytes.toString('latin1').matchAll(new RegExp(COUNTER, 'g'))].map(({ index }) => index);
  return { bytes, counters, expect };
});

const latencies: number[] = [];
let sent = 0;
let counter = load.firstCount;

function nextRequest() {
  const request = requests[sent++ % requests.length];
  if (request === undefined) throw new Error('the load has no calls');
  if (request.counters.length === 0) return request;
  const bytes = Buffer.from(request.bytes);
  const digits = String(100_000 + (counter++ % 900_000));
  for (const at of request.counters) bytes.write(digits, at, 'latin1');
  return { ...request, bytes };
}

function isComplete(answer: string): boolean {
  const length = /content-length: (\d+)/i.exec(answer)?.[1];
  const end = answer.indexOf('\r\n\r\n');
  return end >= 0 && answer.length >= end + 4 + Number(length ?? 0);
}

const sockets = Array.from({ length: load.connections }, () =>
  connect({ host, port: Number(port), ca: load.ca }).setNoDelay(),
);
await Promise.all(sockets.map((socket) => once(socket, 'secureConnect')));
const began = performance.now();

function drive(socket: (typeof sockets)[number]): void {
  let current = { expect: '', at: 0, answer: '' };
  function send(): void {
    const at = performance.now();
    if (sent >= load.requests || at - began > load.seconds * 1000) {
      socket.destroy();
      return;
    }
    const { bytes, expect } = nextRequest();
    current = { expect, at, answer: '' };
    socket.write(bytes);
  }
  socket.on('data', (chunk: Buffer) => {
    current.answer += chunk.toString('latin1');
    if (!isComplete(current.answer)) return;
    if (!current.answer.includes(current.expect))
      throw new Error(`expected ${current.expect} in ${current.answer}`);
    latencies.push(performance.now() - current.at);
    send();
  });
  send();
}

sockets.forEach(drive);
await Promise.all(sockets.map((socket) => once(socket, 'close')));
if (latencies.length !== sent) throw new Error(`${sent - latencies.length} requests got no answer`);
const result: LoadResult = {
  count: latencies.length,
  perSecond: latencies.length / ((performance.now() - began) / 1000),
  p50Ms: percentile(latencies, 50),
  p99Ms: percentile(latencies, 99),
};
process.stdout.write(JSON.stringify(result));
