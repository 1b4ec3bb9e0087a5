import { COREDNS_RELEASES } from '../src/catalog/coredns-releases.js';
import { type Distribution, DISTRIBUTIONS, type Shipped } from '../src/catalog/distributions.js';
import { KUBEADM_ROWS, NEWEST_MINOR } from '../src/catalog/kubeadm.js';
import { AMD64_ONLY, PUBLISHED_IMAGES } from '../src/catalog/published-images.js';
import { neighboursOfSkipped } from '../src/image/publication.js';
import { defaultSettings } from '../src/policy/policy-file.js';

const table = (head: readonly string[], rows: readonly (readonly string[])[]): string =>
  [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

/** Rows that only repeat the CoreDNS before them are left out. */
function kubeadmTable(): string {
  const changes = KUBEADM_ROWS.filter(({ coredns }, at) => coredns !== KUBEADM_ROWS[at - 1]?.coredns);
  const rows = changes.map(({ minor, fromPatch, coredns }) => [`1.${minor}.${fromPatch}`, coredns]);
  return table(['From Kubernetes', 'CoreDNS'], rows);
}

function shippedText({ ships }: Distribution): string {
  const runs: { first: string; last: string; versions: string }[] = [];
  for (const [minor, shipped] of Object.entries<Shipped>(ships)) {
    const versions = shipped.join(' to ');
    const run = runs.at(-1);
    if (run?.versions === versions && Number(run.last) + 1 === Number(minor)) run.last = minor;
    else runs.push({ first: minor, last: minor, versions });
  }
  const text = ({ first, last, versions }: (typeof runs)[number]) =>
    `**1.${first}${first === last ? '' : `–1.${last}`}** ${versions}`;
  return runs.map(text).join('; ');
}

function distributionTable(): string {
  const rows = Object.values(DISTRIBUTIONS)
    .filter(({ name }) => name !== 'kubeadm')
    .map((each) => [`\`${each.name}\``, `\`${each.match}\``, shippedText(each) || "kubeadm's"]);
  return table(['Name', 'Default `match`', 'Kubernetes and CoreDNS'], rows);
}

const skipped = () => COREDNS_RELEASES.filter((version) => neighboursOfSkipped(version, defaultSettings()));

export const versionsPage = (): string => `# Kubernetes and CoreDNS versions

\`npm run generate\` writes this page from \`src/catalog\`, which names every source. [The policy page](policy.md#versions) says how the
tables decide what is accepted, and \`coredns-guard resolve\` prints the answer for one cluster.

## Published images

The guard knows the digest and the architectures of each tag of \`registry.k8s.io/coredns/coredns\`, from
${PUBLISHED_IMAGES[0]?.version ?? ''} to ${PUBLISHED_IMAGES.at(-1)?.version ?? ''}.

- These releases never got there: ${skipped().join(', ')}.
- ${AMD64_ONLY.join(', ')} is there for amd64 alone. Docker Hub has it for every architecture.

## kubeadm

The table goes up to Kubernetes 1.${NEWEST_MINOR}. The newest minor may be taken from its release candidate.

${kubeadmTable()}

## Distributions

Where a range is given, its last version is the default, except that on k3s and RKE2 the default is what the
cluster's own patch release ships.

For a minor that is not listed, kubeadm's version is the default. Past a distribution's last listed minor,
everything from that minor's first version on is accepted too.

No list was found for DOKS, and only that of 1.28 for IKS. Late in 1.28 and 1.29, k3s may ship a newer
CoreDNS than the table has, which is still accepted.

${distributionTable()}
`;
