import { join } from 'node:path';
import semver from 'semver';
import { EXPOSURES } from '../../src/catalog/advisories.js';
import { NEWEST_COREDNS } from '../../src/catalog/coredns-releases.js';
import { NEWEST_NODE_CACHE } from '../../src/catalog/node-local.js';
import stored from '../../src/catalog/upstream.json' with { type: 'json' };
import { chartReleases, kubeadmChanges, publishedImages, releasesIn, vulnerabilities } from './upstream.js';

/** Upstream's rows win. Others stay, so that a clone that is behind takes nothing away. */
function merged<Row>(name: string, old: readonly Row[], found: readonly Row[], keyOf: (row: Row) => string) {
  if (found.length === 0) throw new Error(`no ${name} were found, so upstream's file has changed its form`);
  const rows = new Map([...old, ...found].map((row) => [keyOf(row), row]));
  return [...rows].sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true })).map(([, row]) => row);
}

const byVersion = ({ version }: { version: string }) => version;

/** The new content of upstream.json, and what is left for a person who reads the source. */
export function updatedCatalog(clones: string) {
  const at = (name: string) => join(clones, name);
  const data = {
    images: merged('images', stored.images, publishedImages(at('k8s.io'), at('coredns')), byVersion),
    kubeadm: merged('kubeadm releases', stored.kubeadm, kubeadmChanges(at('minikube')), byVersion),
    charts: merged('charts', stored.charts, chartReleases(at('helm')), byVersion),
    vulnerabilities: merged(
      'vulnerabilities',
      stored.vulnerabilities,
      vulnerabilities(at('vulndb')),
      ({ id, introduced }) => `${id} ${introduced}`,
    ),
  };
  const after = (newest: string, clone: string) =>
    releasesIn(at(clone)).filter((version) => semver.gt(version, newest));
  const tasks = [
    ...after(NEWEST_COREDNS, 'coredns').map(
      (version) => `Add CoreDNS ${version}: see src/corefile/README.md.`,
    ),
    ...after(NEWEST_NODE_CACHE, 'node-local-dns').map(
      (version) => `Add node-cache ${version} to src/catalog/node-local.ts.`,
    ),
    ...data.vulnerabilities
      .filter(({ id }) => !(id in EXPOSURES))
      .map(({ id }) => `Say in src/catalog/advisories.ts which Corefiles expose ${id}.`),
  ];
  return { data, tasks: [...new Set(tasks)] };
}
