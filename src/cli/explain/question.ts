// The question, from the command's arguments.
import { reverseName } from '../../dns/names.js';
import { type IpAddress, parseIP } from '../../go/net.js';
import type { PathQuery } from './hops.js';
import { InputError } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';
import { listOf } from '../../text/sentences.js';

export interface QuestionOptions {
  readonly type?: string;
  readonly namespace?: string;
  readonly pod?: string;
  readonly client?: string;
  readonly tcp?: boolean;
}

// The types that clients ask for.
const RECORD_TYPES =
  `A AAAA ANY AXFR CAA CDNSKEY CDS CERT CNAME DNAME DNSKEY DS HINFO HTTPS IXFR LOC MX NAPTR NS
  NSEC NSEC3 NSEC3PARAM PTR RRSIG SOA SPF SRV SSHFP SVCB TLSA TXT URI`.split(/\s+/);

// RFC 1035, 2.3.4: 63 characters a label, and 253 in all without the final dot.
const DNS_NAME = /^(?:\.|(?=.{1,253}\.?$)[\w*-]{1,63}(?:\.[\w*-]{1,63})*\.?)$/;
const NAMESPACE = /^[a-z\d](?:[-a-z\d]{0,61}[a-z\d])?$/;
const POD_NAME = /^[a-z\d][-a-z\d.]{0,252}$/;

function typeOf(text: string): string {
  const type = text.toUpperCase();
  if (RECORD_TYPES.includes(type)) return type;
  throw new InputError(
    `--type ${quoted(text)} is not a known type. Give one of ${listOf(RECORD_TYPES, 'or')}.`,
  );
}

function nameOf(text: string, type: string): string {
  const ip = parseIP(text);
  if (ip && type === 'PTR') return reverseName(ip);
  if (ip) throw new InputError(`${quoted(text)} is an address. Add --type PTR to look up its name.`);
  if (DNS_NAME.test(text)) return text.toLowerCase();
  throw new InputError(
    `${quoted(text)} is not a DNS name. Write it like web.shop or db.example.com, without a scheme or port: ASCII letters, digits, "-" and "_", at most 63 between dots and 253 in all.`,
  );
}

function clientOf(text: string | undefined): IpAddress | undefined {
  const ip = parseIP(text ?? '');
  if (text === undefined || ip !== undefined) return ip;
  throw new InputError(`--client ${quoted(text)} is not an IP address. Give the pod's, such as 10.244.1.7.`);
}

/** Throws `InputError`. */
export function queriesOf(names: readonly string[], options: QuestionOptions): Omit<PathQuery, 'domain'>[] {
  const { namespace = 'default' } = options;
  if (!NAMESPACE.test(namespace))
    throw new InputError(
      `--namespace ${quoted(namespace)} is not a namespace. Use lower-case letters, digits and "-".`,
    );
  if (options.pod !== undefined && !POD_NAME.test(options.pod))
    throw new InputError(
      `--pod ${quoted(options.pod)} is not a pod's name. Give it alone, as in --pod web-0 --namespace shop.`,
    );
  const type = typeOf(options.type ?? 'A');
  const client = clientOf(options.client);
  const protocol = options.tcp === true ? 'tcp' : 'udp';
  return names.map((name) => ({ written: nameOf(name, type), type, namespace, client, protocol }));
}
