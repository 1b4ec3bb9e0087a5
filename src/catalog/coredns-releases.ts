/**
 * Every CoreDNS release whose Corefile grammar is known, oldest first.
 *
 * Source: the tags of github.com/coredns/coredns. 1.11.2 has release notes and a version bump
 * (commit 01bded819) but no tag. src/corefile/README.md says how to add one.
 */
// prettier-ignore
const RELEASES = [
  '1.2.0', '1.2.1', '1.2.2', '1.2.3', '1.2.4', '1.2.5', '1.2.6',
  '1.3.0', '1.3.1',
  '1.4.0',
  '1.5.0', '1.5.1', '1.5.2',
  '1.6.0', '1.6.1', '1.6.2', '1.6.3', '1.6.4', '1.6.5', '1.6.6', '1.6.7', '1.6.8', '1.6.9',
  '1.7.0', '1.7.1',
  '1.8.0', '1.8.1', '1.8.2', '1.8.3', '1.8.4', '1.8.5', '1.8.6', '1.8.7',
  '1.9.0', '1.9.1', '1.9.2', '1.9.3', '1.9.4',
  '1.10.0', '1.10.1',
  '1.11.0', '1.11.1', '1.11.2', '1.11.3', '1.11.4',
  '1.12.0', '1.12.1', '1.12.2', '1.12.3', '1.12.4',
  '1.13.0', '1.13.1', '1.13.2',
  '1.14.0', '1.14.1', '1.14.2', '1.14.3', '1.14.4', '1.14.5', '1.14.6', '1.14.7',
  '1.15.0',
] as const;

/** Makes a mistyped release in the plugin data a compile error. */
export type CorednsRelease = (typeof RELEASES)[number];

export const COREDNS_RELEASES: readonly string[] = RELEASES;

export const NEWEST_COREDNS: string = RELEASES.reduce((_older, release) => release);
