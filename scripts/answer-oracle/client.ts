// Asks one question, and finds out quickly when no reply will come.
import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import * as dns from 'dns-packet';
import { withFinalDot } from '../../src/corefile/zones.js';
import { RECEIPT_NAME, type Reply, SILENCE } from './reply.js';

export type QueryType = dns.RecordType | 'ANY';

export interface Query {
  readonly name: string;
  readonly type: QueryType;
  readonly protocol: 'udp' | 'tcp';
  readonly client: string;
  readonly port: number;
}

const RCODES = ['NOERROR', 'FORMERR', 'SERVFAIL', 'NXDOMAIN', 'NOTIMP', 'REFUSED'];
// Just under the 5 s after which a pod's resolver gives up.
const DEADLINE_MS = 4500;
const USUAL_REPLY_MS = 50;

/** As in a zone file. */
function dataOf(record: dns.Answer): string {
  switch (record.type) {
    case 'A':
    case 'AAAA':
      return record.data;
    case 'CNAME':
    case 'NS':
    case 'PTR':
      return withFinalDot(record.data);
    case 'TXT':
      return [record.data]
        .flat()
        .map((text) => `"${text.toString()}"`)
        .join(' ');
    case 'HINFO':
      return `"${record.data.cpu}" "${record.data.os}"`;
    case 'MX':
      return [record.data.preference, withFinalDot(record.data.exchange)].join(' ');
    case 'SRV': {
      const { priority, weight, port, target } = record.data;
      return [priority, weight, port, withFinalDot(target)].join(' ');
    }
    case 'SOA': {
      const { mname, rname, serial, refresh, retry, expire, minimum } = record.data;
      return [withFinalDot(mname), withFinalDot(rname), serial, refresh, retry, expire, minimum].join(' ');
    }
    default:
      return JSON.stringify(record);
  }
}

function toReply({ flags = 0, questions = [], answers = [], additionals = [] }: dns.Packet): Reply {
  const receipt = additionals.find(({ name }) => name === RECEIPT_NAME);
  return {
    rcode: RCODES[flags & 0xf] ?? String(flags & 0xf),
    records: answers.map((record) => ({ type: record.type, data: dataOf(record) })),
    owners: [...questions, ...answers].map(({ name }) => name),
    receipt: receipt && dataOf(receipt).slice(1, -1),
  };
}

/** A reply that cannot be read is as good as none. */
function decoded(decode: (bytes: Buffer) => dns.Packet, bytes: Buffer): Reply {
  try {
    return toReply(decode(bytes));
  } catch {
    return SILENCE;
  }
}

const packetOf = ({ name, type }: Query): dns.Packet => ({
  // CoreDNS passes it on, and would take a late reply with the same one for this question's.
  id: randomInt(2 ** 16),
  type: 'query',
  flags: dns.RECURSION_DESIRED,
  // dns-packet encodes ANY, but its types leave it out.
  questions: [{ name, type: type as dns.RecordType }],
});

function silenceOn(error: NodeJS.ErrnoException): undefined {
  if (!['ECONNREFUSED', 'ECONNRESET', 'ABORT_ERR'].includes(error.code ?? '')) throw error;
}

/** Our side is closed after the question, so CoreDNS closes its own as soon as it is done with it. */
async function overTcp(server: string, query: Query): Promise<Reply> {
  const signal = AbortSignal.timeout(DEADLINE_MS);
  const socket = connect({ host: server, port: query.port, localAddress: query.client, signal });
  const bytes = await buffer(socket.end(dns.streamEncode(packetOf(query)))).catch(silenceOn);
  return bytes?.length ? decoded(dns.streamDecode, bytes) : SILENCE;
}

async function overUdp(server: string, query: Query): Promise<Reply> {
  const socket = createSocket('udp4');
  try {
    await once(socket.bind(0, query.client), 'listening');
    socket.connect(query.port, server);
    await once(socket, 'connect');
    const reply = once(socket, 'message', { signal: AbortSignal.timeout(DEADLINE_MS) })
      .catch(silenceOn)
      .then((message) => (message ? decoded(dns.decode, message[0] as Buffer) : SILENCE));
    socket.send(dns.encode(packetOf(query)));
    const prompt = await Promise.race([reply, sleep(USUAL_REPLY_MS)]);
    if (prompt) return prompt;
    // Only TCP tells a slow reply from none without waiting for the deadline.
    const isSilent = (await overTcp(server, query)) === SILENCE;
    return await (isSilent ? Promise.race([reply, sleep(USUAL_REPLY_MS, SILENCE)]) : reply);
  } finally {
    socket.close();
  }
}

export const ask = (server: string, query: Query): Promise<Reply> =>
  query.protocol === 'tcp' ? overTcp(server, query) : overUdp(server, query);
