// A mock upstream. It notes what it was asked in the reply itself, so the note survives CoreDNS's cache.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';
import * as dns from 'dns-packet';
import { withFinalDot } from '../../src/corefile/zones.js';
import { FAILING_UPSTREAMS } from './addresses.js';
import { RECEIPT_NAME, receiptFor } from './reply.js';

const NXDOMAIN = 3;
const { servfail, refused, nxdomain, empty, silent, udpOnly } = FAILING_UPSTREAMS;
const FIXED_RCODES = new Map([
  [servfail, 2],
  [refused, 5],
  [nxdomain, NXDOMAIN],
  [empty, 0],
]);

// No resolver outside the cluster knows the names on a pod's search path.
const UNKNOWN_NAME = /(?:\.local|\.example\.test)$/i;

function recordsFor({ name, type }: dns.Question): dns.Answer[] {
  if (type === 'A') return [{ name, type, ttl: 60, data: '192.0.2.80' }];
  return type === 'AAAA' ? [{ name, type, ttl: 60, data: '2001:db8::80' }] : [];
}

function replyTo({ id, questions = [] }: dns.Packet, address: string, port: number): dns.Packet {
  const isUnknown = questions.some(({ name }) => UNKNOWN_NAME.test(name));
  const failure = FIXED_RCODES.get(address) ?? (isUnknown ? NXDOMAIN : undefined);
  return {
    id,
    type: 'response',
    flags: dns.RECURSION_AVAILABLE | (failure ?? 0),
    questions,
    answers: failure === undefined ? questions.flatMap(recordsFor) : [],
    additionals: questions.map(({ name, type }) => ({
      name: RECEIPT_NAME,
      type: 'TXT',
      ttl: 60,
      data: receiptFor(`${address}:${port}`, type, withFinalDot(name)),
    })),
  };
}

/** Serves over UDP and TCP until this process ends. */
export async function startUpstream(address: string, port: number): Promise<void> {
  const udp = createSocket('udp4', (query, from) => {
    if (address !== silent)
      udp.send(dns.encode(replyTo(dns.decode(query), address, port)), from.port, from.address);
  });
  // CoreDNS writes each question in one piece, and waits for the reply before the next.
  const tcp = createServer((socket) => {
    socket.on('data', (query) => {
      if (address !== silent) socket.write(dns.streamEncode(replyTo(dns.streamDecode(query), address, port)));
    });
    socket.on('error', () => socket.destroy());
  });
  await once(udp.bind(port, address), 'listening');
  if (address !== udpOnly) await once(tcp.listen(port, address), 'listening');
}
