// Lines of a zone file. The integration tests hold both lists against a real CoreDNS.
export const SOA = '@ 60 IN SOA ns admin 1 60 60 60 60\n';

export const zoneWith = (line) => `${SOA}${line}\nlast 60 IN A 192.0.2.9\n`;

export const FAULTY_LINES = [
  ['a A 192.0.2.300', 'not an IPv4 address'],
  ['a A 2001:db8::1', 'not an IPv4 address'],
  ['a AAAA 192.0.2.1', 'not an IPv6 address'],
  ['a A 192.0.2.1 192.0.2.2', 'too many values'],
  ['a A 192.0.2.1 # the database', 'too many values'],
  ['a IN A', 'too few values'],
  ['a MX mail', 'not a number'],
  ['a SRV 0 0 70000 b', 'not a number'],
  ['a SRV 0 0 80', 'too few values'],
  ['a 60 IN 192.0.2.1', 'no TTL, class or record type'],
  ['a IN CNAM b', 'no TTL, class or record type'],
  ['  host IN A 192.0.2.1', 'no TTL, class or record type'],
  ['a 60 60 A 192.0.2.1', 'two TTLs'],
  ['a..b A 192.0.2.1', 'not a domain name'],
  ['a CNAME b..c', 'not a domain name'],
  ['# the database', 'does not start with ;'],
  ['\uFEFF$ORIGIN a.test.', 'byte order mark'],
  ['a TXT "open', 'never closed'],
  ['a A 192.0.2.1 )', 'closes nothing'],
  ['a A ( 192.0.2.1', 'never closed'],
  ['$TTL one-hour', 'not a TTL'],
  ['$ORIGIN a. b.', 'more than one word'],
  ['$GENERATE 250-260 h$ A 192.0.2.$', 'not an IPv4 address'],
];

export const SOUND_LINES = [
  'a 1h30m IN A 192.0.2.1 ; the database',
  'a IN 60 a 192.0.2.1\r',
  'a A 192.0.2.1\n  AAAA 2001:db8::1',
  'mx MX ( 10 ; first\n  mail.example.com. )',
  'a TXT "semi;colon" "and \\" quote" bare',
  'a\\.b A 192.0.2.1',
  '*.dev CNAME @',
  'a HTTPS 1 . alpn="h2,h3"',
  'a DNAME b.test.',
  'a CAA 0 issue "ca.example.com; policy=ev"',
  'a SSHFP 1 1 0123456789abcdef0123456789abcdef01234567',
  'a TYPE65280 \\# 1 00',
  'a A \\# 4 c0000201',
  'a CH TXT b',
  '$ttl 1w',
  '$GENERATE 1-3 h${0,3} A 192.0.2.$',
  '$GENERATE 1-9/4 h$ 60 IN CNAME g$',
];
