// The Corefiles that installers write, where users' own configuration is judged inside them or in their place.

interface Parts {
  readonly health?: readonly string[];
  readonly kubernetes?: readonly string[];
  /** After `kubernetes`. */
  readonly middle?: readonly string[];
  readonly last?: readonly string[];
}

const block = (head: string, lines: readonly string[]): string[] =>
  lines.length === 0 ? [head] : [`${head} {`, ...lines.map((line) => `    ${line}`), '}'];

const rootBlock = ({ health = [], kubernetes = [], middle = [], last = [] }: Parts): string[] =>
  block('.:53', [
    'errors',
    ...block('health', health),
    'ready',
    ...block('kubernetes cluster.local in-addr.arpa ip6.arpa', [
      'pods insecure',
      'fallthrough in-addr.arpa ip6.arpa',
      ...kubernetes,
    ]),
    ...middle,
    ...['prometheus :9153', 'forward . /etc/resolv.conf', 'cache 30', 'loop', 'reload', 'loadbalance'],
    ...last,
  ]);

const textOf = (lines: readonly string[]): string => `${lines.join('\n')}\n`;

const importing = (parts: Parts): string =>
  textOf([
    ...rootBlock({ ...parts, last: ['import custom/*.override', ...(parts.last ?? [])] }),
    'import custom/*.server',
  ]);

/** eksctl-io/eksctl, pkg/addons/default/assets. */
export const EKS_COREFILE = textOf(rootBlock({ health: ['lameduck 5s'] }));

/** k3s-io/k3s, manifests/coredns.yaml. */
export const K3S_COREFILE = importing({
  middle: block('hosts /etc/coredns/NodeHosts', ['ttl 60', 'reload 15s', 'fallthrough']),
});

/** AKS does not publish it. This is as a cluster had it in January 2025: coredns/coredns, issue 7090. */
export const AKS_COREFILE = importing({
  health: ['lameduck 5s'],
  kubernetes: ['ttl 30'],
  last: [
    ...block('template ANY ANY internal.cloudapp.net', [
      String.raw`match "^(?:[^.]+\.){4,}internal\.cloudapp\.net\.$"`,
      'rcode NXDOMAIN',
      'fallthrough',
    ]),
    ...block('template ANY ANY reddog.microsoft.com', ['rcode NXDOMAIN']),
  ],
});

/** What those two have in common, for a platform that is not known. */
export const IMPORTING_COREFILE = importing({});
