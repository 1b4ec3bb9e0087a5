// Reads the catalogue's rows from clones of the projects that publish them.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import semver from 'semver';
import { parse } from 'yaml';
import * as z from 'zod/mini';

const MODULE = 'github.com/coredns/coredns';

const git = (clone: string, ...args: string[]): string =>
  execFileSync('git', ['-C', clone, ...args], { encoding: 'utf8', stdio: 'pipe' });

const read = (...path: string[]): string => readFileSync(join(...path), 'utf8');

const releaseOf = (tag: string): string | undefined => /^v?(\d+\.\d+\.\d+)$/.exec(tag)?.[1];

export const releasesIn = (clone: string): string[] =>
  semver.sort(
    git(clone, 'tag')
      .split('\n')
      .flatMap((tag) => releaseOf(tag) ?? []),
  );

/** What the release was built for. `docker manifest` does not take plain mips, so no image has it. */
function architecturesOf(coredns: string, version: string): string {
  const [, list] = /^LINUX_ARCH\s*:?=(.+)$/m.exec(git(coredns, 'show', `v${version}:Makefile.release`)) ?? [];
  if (list === undefined) throw new Error(`Makefile.release of CoreDNS ${version} has no LINUX_ARCH`);
  return list.replace(/ mips\b/, '').trim();
}

const promotions = z.array(z.object({ name: z.string(), dmap: z.record(z.string(), z.array(z.string())) }));

/** registry.k8s.io serves only what this file promotes. */
export function publishedImages(k8sIo: string, coredns: string) {
  const file = read(k8sIo, 'registry.k8s.io/images/k8s-staging-coredns/images.yaml');
  const digests = promotions.parse(parse(file)).find(({ name }) => name === 'coredns')?.dmap ?? {};
  return Object.entries(digests).flatMap(([digest, tags]) =>
    tags
      .flatMap((tag) => releaseOf(tag) ?? [])
      .map((version) => ({ version, digest, architectures: architecturesOf(coredns, version) })),
  );
}

/** minikube runs every kubeadm that comes out. A release candidate stands in until its release is listed. */
export function kubeadmChanges(minikube: string) {
  const table = read(minikube, 'pkg/minikube/constants/constants_kubeadm_images.go');
  const listed = [
    ...table.matchAll(/"v(1\.\d+\.\d+(?:-rc\.\d+)?)": \{[^}]*?"(?:coredns\/)?coredns":\s*"v?([\d.]+)"/g),
  ]
    .map(([, version = '', coredns = '']) => ({ version, coredns }))
    .sort((a, b) => semver.compare(a.version, b.version));
  const byRelease = new Map(listed.map(({ version, coredns }) => [version.replace(/-.*/, ''), coredns]));
  return [...byRelease]
    .map(([version, coredns]) => ({ version, coredns }))
    .filter(({ version, coredns }, at, all) => version.endsWith('.0') || coredns !== all[at - 1]?.coredns);
}

const chartIndex = z.object({
  entries: z.object({ coredns: z.array(z.object({ version: z.string(), appVersion: z.string() })) }),
});

export const chartReleases = (helm: string) =>
  chartIndex
    .parse(parse(read(helm, 'index.yaml')))
    .entries.coredns.map(({ version, appVersion }) => ({ version, coredns: appVersion }));

const events = z.array(z.object({ introduced: z.optional(z.string()), fixed: z.optional(z.string()) }));
const osvEntry = z.object({
  id: z.string(),
  aliases: z.optional(z.array(z.string())),
  withdrawn: z.optional(z.string()),
  affected: z.array(
    z.object({ package: z.object({ name: z.string() }), ranges: z.array(z.object({ events })) }),
  ),
});

/** One row for each span of affected releases, under the CVE's id where there is one. */
export function vulnerabilities(vulndb: string) {
  const folder = join(vulndb, 'data/osv');
  const texts = readdirSync(folder).map((name) => read(folder, name));
  const entries = texts
    .filter((text) => text.includes(MODULE))
    .map((text) => osvEntry.parse(JSON.parse(text)));
  return entries.flatMap(({ id, aliases = [], withdrawn, affected }) => {
    if (withdrawn !== undefined) return [];
    const name = aliases.find((alias) => alias.startsWith('CVE-')) ?? aliases[0] ?? id;
    return affected
      .filter((each) => each.package.name === MODULE)
      .flatMap(({ ranges }) => ranges.flatMap((range) => range.events))
      .flatMap(({ introduced }, at, all) =>
        introduced === undefined
          ? []
          : { id: name, introduced: introduced === '0' ? '0.0.0' : introduced, fixed: all[at + 1]?.fixed },
      );
  });
}
