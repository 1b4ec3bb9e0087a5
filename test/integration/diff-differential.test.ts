import { expect, it } from 'vitest';
import { POD_CLIENT } from '../../scripts/answer-oracle/addresses.js';
import { whyNoLab } from '../../scripts/answer-oracle/compare.js';
import { holdDiff, observePairs } from '../../scripts/answer-oracle/pairs.js';
import { ORACLE_VERSION } from '../../scripts/corefile-oracle/oracle.js';
import { describeUnless } from '../support/lab-programs.js';
import { FAULTY_LINES, SOUND_LINES, zoneWith } from '../unit/corefile/zone-lines.js';

describeUnless(await whyNoLab())(`a real CoreDNS ${ORACLE_VERSION}`, () => {
  it('replies alike wherever diff finds that no answer changes', async () => {
    const tally = await holdDiff({ seed: 7, count: 12, parallel: 8 });

    expect(tally.falselySame).toEqual([]);
    expect(tally.same).toBeGreaterThan(9);
    expect(tally.controlsThatDiffer).toBeGreaterThan(0);
  });

  // This release shares its parser with the later ones, and shows a fault by leaving out what follows it.
  it('stops reading a zone file at the lines that the guard calls faulty, and at no other', async () => {
    const lines = [...FAULTY_LINES.map(([line]) => line), ...SOUND_LINES];
    const trial = {
      corefile: lines.map((_, at) => `z${at}.test {\nfile /zones/${at}\n}\n`).join(''),
      files: Object.fromEntries(lines.map((line, at) => [`/zones/${at}`, zoneWith(line)])),
      queries: lines.map((_, at) => ({
        name: `last.z${at}.test`,
        type: 'A',
        protocol: 'tcp',
        client: POD_CLIENT,
        port: 53,
      })),
    };
    const [{ replies }] = await observePairs([{ pair: [trial, trial], rounds: 0 }], 1);

    expect(lines.filter((_, at) => replies[at].records.length > 0)).toEqual(SOUND_LINES);
  });
});
