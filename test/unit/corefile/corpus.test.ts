import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { denies, problemsOf } from '../../../scripts/corefile-oracle/sample.js';

// Model-written Corefiles, each with what a real CoreDNS 1.8.4 did.
const corpus: { name: string; corefile: string; starts: boolean }[] = JSON.parse(
  readFileSync(new URL('../../fixtures/corefiles-1.8.4.json', import.meta.url), 'utf8'),
);

const isDenied = ({ corefile }: { corefile: string }) => problemsOf({ corefile }, '1.8.4').some(denies);

describe('Corefiles that were run on CoreDNS 1.8.4', () => {
  it('denies none that starts', () => {
    const starting = corpus.filter(({ starts }) => starts);
    expect(starting.length).toBeGreaterThan(50);
    expect(starting.filter(isDenied)).toEqual([]);
  });

  it('denies all that fail, but for a forwarding loop and what the node decides', () => {
    const failing = corpus.filter(({ starts }) => !starts);
    const missed = failing.filter((each) => !isDenied(each)).map(({ name }) => name);
    // The corefile-loop rule finds the first. The other two get a warning.
    expect(missed).toEqual(['forward-to-itself-with-loop', 'bind-unknown-interface', 'bind-absent-address']);
    expect(1 - missed.length / failing.length).toBeGreaterThanOrEqual(0.95);
  });
});
