// npx tsx scripts/corefile-oracle/speed.ts
// The processor time of one analysis: of a small Corefile that differs each time, and of large ones.
import { NEWEST_COREDNS } from '../../src/catalog/coredns-releases.js';
import { analyseCorefile } from '../../src/corefile/analyse.js';
import { COREFILE_PATH, podOf } from './sample.js';

const ROUNDS = 5;
const pod = podOf({ corefile: '' });

const clusterCorefile = (index: number) => `.:53 {
    errors
    health {
        lameduck 5s
    }
    ready
    kubernetes cluster.local in-addr.arpa ip6.arpa {
        pods insecure
        fallthrough in-addr.arpa ip6.arpa
        ttl 30
    }
    prometheus :9153
    forward . /etc/resolv.conf {
        max_concurrent ${index}
    }
    cache 30 {
        disable success cluster.local
        disable denial cluster.local
    }
    loop
    reload
    loadbalance
}
`;

function stubZones(count: number): string {
  const block = (_: unknown, index: number) =>
    `zone${index}.test:53 {\n    errors\n    cache 30\n    forward . 192.0.2.1\n}\n`;
  return Array.from({ length: count }, block).join('');
}

/** The best round, in microseconds for each text. */
function timeOf(texts: readonly string[]): number {
  const rounds = Array.from({ length: ROUNDS }, () => {
    const before = process.cpuUsage();
    for (const text of texts)
      analyseCorefile({ path: COREFILE_PATH, text, version: NEWEST_COREDNS, extraPlugins: [] }, pod);
    const { user, system } = process.cpuUsage(before);
    return (user + system) / texts.length;
  });
  return Math.min(...rounds);
}

const small = Array.from({ length: 20_000 }, (_, index) => clusterCorefile(index));
console.log(`23 lines: ${timeOf(small).toFixed(0)} µs`);
// Both sizes read as much text in a round, so that each pays its share of garbage collection.
for (const [zones, copies] of [
  [1500, 10],
  [15_000, 1],
] as const) {
  const text = stubZones(zones);
  const time = timeOf(new Array<string>(copies).fill(text));
  console.log(`${zones} stub zones, ${(text.length / 1024).toFixed(0)} KiB: ${(time / 1000).toFixed(0)} ms`);
}
