import { afterAll, beforeAll, expect, it } from 'vitest';
import { comparePermissions, comparePlacement } from '../../scripts/placement-oracle/compare.js';
import { PROGRAMS, SchedulingLab } from '../../scripts/placement-oracle/lab.js';
import { describeWith } from '../support/lab-programs.js';

const RUN = { seed: 3, count: 40 };

(await describeWith(...PROGRAMS))('against a real control plane', () => {
  let lab;
  beforeAll(async () => {
    lab = await SchedulingLab.start();
  });
  afterAll(() => lab?.stop());

  it.concurrent.each([
    ['permissions', comparePermissions],
    ['placement', comparePlacement],
  ])('no warning about %s is false, and few faults are missed', async (_, compare) => {
    const { asked, faults, missed, falseWarnings } = await compare(lab, RUN);

    expect(falseWarnings).toEqual([]);
    expect(missed.length).toBeLessThan(faults * 0.2);
    // Only a case without a fault can show a warning to be false.
    expect(asked - faults).toBeGreaterThan(asked * 0.2);
  });
});
