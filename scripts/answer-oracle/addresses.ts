// Who is where in the lab. Every address exists only inside its network namespaces.
export const GATEWAY = '198.51.100.1';
export const podAddress = (index: number): string => `198.51.100.${100 + index}`;
/** A second address of every pod, for `bind`. */
export const SPARE_ADDRESS = '198.51.100.99';

export const POD_CLIENT = '198.51.100.50';
export const CLIENT_NAMESPACE = 'shop';
export const OTHER_CLIENT = '203.0.113.50';

/** The name server in the pods' /etc/resolv.conf comes first. */
export const UPSTREAMS = [
  { address: '192.0.2.53', port: 53 },
  { address: '192.0.2.10', port: 53 },
  { address: '192.0.2.11', port: 53 },
  { address: '192.0.2.11', port: 8600 },
];

/** Two Corefiles cannot be compared where chance picks the reply, so these two count as one upstream. */
export const TWINS = ['192.0.2.10', '192.0.2.11'] as const;

/** Each fails in its own way. Nothing listens at `closed`, nor for TCP at `udpOnly`. */
export const FAILING_UPSTREAMS = {
  servfail: '192.0.2.20',
  refused: '192.0.2.21',
  nxdomain: '192.0.2.22',
  empty: '192.0.2.23',
  silent: '192.0.2.24',
  closed: '192.0.2.25',
  udpOnly: '192.0.2.26',
};

/** Cluster IPs by `name.namespace`. Each Service has the TCP port `https`. */
export const SERVICES: ReadonlyMap<string, string> = new Map([
  ['kubernetes.default', '127.96.0.1'],
  ['web.shop', '127.96.0.20'],
  ['gateway.ingress', '127.96.1.30'],
]);

export const reverseName = (address: string): string =>
  `${address.split('.').reverse().join('.')}.in-addr.arpa`;
