// Real DNS questions. They go to an address or a pod, so they need no name look-up themselves.
import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { isIPv6 } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { decode, type DecodedPacket, encode, RECURSION_DESIRED, type RecordType } from 'dns-packet';

// One lost packet, or one pod that is being replaced, is no outage.
const ATTEMPTS = 3;
const PAUSE_MS = 250;
// dns-packet has no names for these (RFC 9460).
const UNNAMED_TYPES: Readonly<Partial<Record<string, string>>> = { SVCB: 'UNKNOWN_64', HTTPS: 'UNKNOWN_65' };

export interface DnsQuestion {
  readonly name: string;
  readonly type: string;
}

export interface DnsReply {
  /** Such as `NOERROR` or `SERVFAIL`, or `no answer`. */
  readonly rcode: string;
  /** The data of the records, or the type of those whose data is no plain text. */
  readonly records: readonly string[];
}

/** Sends one message, and gives the one that comes back, if any does in time. */
export type Exchange = (query: Buffer) => Promise<Buffer | undefined>;

export const NO_ANSWER: DnsReply = { rcode: 'no answer', records: [] };

/** A server that says that a name does not exist has done its work. */
export const isServed = ({ rcode }: DnsReply): boolean => rcode === 'NOERROR' || rcode === 'NXDOMAIN';

export const hasRecords = ({ rcode, records }: DnsReply): boolean =>
  rcode === 'NOERROR' && records.length > 0;

export function replyText(reply: DnsReply): string {
  if (reply.rcode !== 'NOERROR') return reply.rcode;
  return reply.records.length > 0 ? reply.records.join(', ') : 'no record';
}

/** Each message has a new source port, so kube-proxy may pick another pod. */
export const overUdp =
  (address: string, port: number, timeoutMs: number): Exchange =>
  (query) =>
    new Promise((resolve) => {
      const socket = createSocket({
        type: isIPv6(address) ? 'udp6' : 'udp4',
        signal: AbortSignal.timeout(timeoutMs),
      });
      const end = (reply?: Buffer) => {
        resolve(reply);
        socket.close();
      };
      socket.unref().on('close', () => resolve(undefined));
      socket.once('message', end).on('error', () => end());
      socket.once('connect', () => socket.send(query)).connect(port, address);
    });

function replyIn(message: Buffer | undefined, id: number): DnsReply {
  try {
    const packet: DecodedPacket & { rcode?: string } = decode(message ?? Buffer.alloc(0));
    if (packet.id !== id || packet.rcode === undefined) return NO_ANSWER;
    const records = (packet.answers ?? []).map((each) =>
      'data' in each && typeof each.data === 'string' ? each.data : each.type,
    );
    return { rcode: packet.rcode, records: records.sort() };
  } catch {
    return NO_ANSWER;
  }
}

export async function askOnce(exchange: Exchange, { name, type }: DnsQuestion): Promise<DnsReply> {
  const id = randomInt(0x10000);
  const questions = [{ name, type: (UNNAMED_TYPES[type] ?? type) as RecordType }];
  return replyIn(await exchange(encode({ type: 'query', id, flags: RECURSION_DESIRED, questions })), id);
}

async function persistently(ask: () => Promise<DnsReply>, isGood: typeof isServed): Promise<DnsReply> {
  for (let attempt = 1; ; attempt++) {
    const reply = await ask();
    if (isGood(reply) || attempt === ATTEMPTS) return reply;
    await sleep(PAUSE_MS);
  }
}

/** For any name. */
export const askName = (exchange: Exchange, question: DnsQuestion): Promise<DnsReply> =>
  persistently(() => askOnce(exchange, question), isServed);

/** For a name that must have an address. In an IPv6 cluster it has no A record. */
export const askAddress = (exchange: Exchange, name: string): Promise<DnsReply> =>
  persistently(async () => {
    const reply = await askOnce(exchange, { name, type: 'A' });
    return reply.rcode === 'NOERROR' && !hasRecords(reply)
      ? askOnce(exchange, { name, type: 'AAAA' })
      : reply;
  }, hasRecords);
