import semver from 'semver';
import { describe, expect, it } from 'vitest';
import { COREDNS_RELEASES } from '../../../src/catalog/coredns-releases.js';
import { DISTRIBUTIONS } from '../../../src/catalog/distributions.js';
import { EXPOSURES, REGRESSIONS, SECURITY_ADVISORIES } from '../../../src/catalog/advisories.js';
import { KUBEADM_ROWS, NEWEST_MINOR, OLDEST_MINOR } from '../../../src/catalog/kubeadm.js';
import { referenceOf } from '../../../src/image/reference.js';

describe('the catalogue', () => {
  it('has a row for the first release of every minor', () => {
    const firsts = KUBEADM_ROWS.filter(({ fromPatch }) => fromPatch === 0).map(({ minor }) => minor);
    expect(firsts).toEqual(
      Array.from({ length: NEWEST_MINOR - OLDEST_MINOR + 1 }, (_, step) => OLDEST_MINOR + step),
    );
  });

  it('keeps its rows in order', () => {
    const starts = KUBEADM_ROWS.map(({ minor, fromPatch }) => `1.${minor}.${fromPatch}`);
    expect(starts).toEqual(semver.sort([...new Set(starts)]));
  });

  it('names only CoreDNS releases whose Corefile is known, but for that of 1.11', () => {
    const versions = [
      ...KUBEADM_ROWS.map(({ coredns }) => coredns),
      ...Object.values(DISTRIBUTIONS).flatMap(({ ships }) => Object.values(ships).flat()),
      ...REGRESSIONS.flatMap(({ introduced, fixed }) => [introduced, fixed]),
    ];
    expect(versions.filter((version) => !COREDNS_RELEASES.includes(version))).toEqual(['1.1.3']);
  });

  it('says of every advisory which Corefiles expose it', () => {
    expect(new Set(SECURITY_ADVISORIES.map(({ id }) => id))).toEqual(new Set(Object.keys(EXPOSURES)));
  });

  it.each(Object.entries(DISTRIBUTIONS))(
    'describes %s consistently',
    (name, { ships, repository, ...rest }) => {
      expect(rest.name).toBe(name);
      expect(Object.values(ships).filter(([oldest, newest]) => newest && semver.gte(oldest, newest))).toEqual(
        [],
      );
      if (repository) expect(referenceOf(repository)?.repository).toBe(repository);
    },
  );
});
