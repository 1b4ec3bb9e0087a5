import { oneOf } from './values.js';

// Source: the name tables of github.com/miekg/dns. A type that only some releases know is taken by all,
// but for those below.
const TYPES = `A AAAA AFSDB AMTRELAY ANY APL ATMA AVC AXFR CAA CDNSKEY CDS CERT CNAME CSYNC DHCID DLV DNAME
  DNSKEY DS EID EUI48 EUI64 GID GPOS HINFO HIP HTTPS IPSECKEY ISDN IXFR KEY KX L32 L64 LOC LP MAILA MAILB MB MD
  MF MG MINFO MR MX NAPTR NID NIMLOC NINFO NS NSAP-PTR NSEC NSEC3 NSEC3PARAM NULL NXNAME NXT None OPENPGPKEY OPT
  PTR PX RESINFO RKEY RP RRSIG RT Reserved SIG SMIMEA SOA SPF SRV SSHFP SVCB TA TALINK TKEY TLSA TSIG TXT UID
  UINFO UNSPEC URI X25 ZONEMD`.split(/\s+/);
export const RECORD_TYPES: ReadonlySet<string> = new Set(TYPES);
const TYPE_LIFETIMES = {
  HTTPS: { since: '1.8.0' },
  SVCB: { since: '1.8.0' },
  NXNAME: { since: '1.11.4' },
  RESINFO: { since: '1.12.1' },
} as const;

const CLASSES = ['IN', 'CS', 'CH', 'HS', 'NONE', 'ANY'];

const RCODES =
  `NOERROR FORMERR SERVFAIL NXDOMAIN NOTIMP NOTIMPL REFUSED YXDOMAIN YXRRSET NXRRSET NOTAUTH NOTZONE
  DSOTYPENI BADSIG BADKEY BADTIME BADMODE BADNAME BADALG BADTRUNC BADCOOKIE`.split(/\s+/);

// By number, as far as a message's header can hold them.
const HEADER_RCODES = RCODES.slice(0, RCODES.indexOf('BADSIG')).filter((name) => name !== 'NOTIMPL');

/** The usual name of a response code that is written as a number, or in any case. */
export function rcodeName(written: string): string {
  const name = written.toUpperCase();
  if (/^\d+$/.test(name)) return HEADER_RCODES[Number(name)] ?? name;
  return name === 'NOTIMPL' ? 'NOTIMP' : name;
}

export const recordType = oneOf(TYPES, {
  expects: 'a record type in capitals, such as A, AAAA or ANY',
  lifetimes: TYPE_LIFETIMES,
});
export const recordTypeInAnyCase = oneOf(TYPES, {
  expects: 'a record type such as A, AAAA or ANY',
  lifetimes: TYPE_LIFETIMES,
  ignoreCase: true,
});

export const recordClass = oneOf(CLASSES, { expects: 'a class in capitals, such as IN or ANY' });
export const recordClassInAnyCase = oneOf(CLASSES, { ignoreCase: true });

export const rcode = oneOf(RCODES, { expects: 'a response code in capitals, such as NXDOMAIN or SERVFAIL' });
export const rcodeInAnyCase = oneOf(RCODES, {
  expects: 'a response code such as NXDOMAIN or SERVFAIL',
  ignoreCase: true,
});

export const opcode = oneOf(['QUERY', 'IQUERY', 'STATUS', 'NOTIFY', 'UPDATE']);
