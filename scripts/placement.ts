// npm run test:placement -- [--count N] [--seed N] [--show-missed]
// Compares pod-placement and the permissions with a real control plane. Exits 1 on any false warning.
import { Command, InvalidArgumentError } from 'commander';
import { whyUnavailable } from './lab/programs.js';
import { comparePermissions, comparePlacement, type Run } from './placement-oracle/compare.js';
import { PROGRAMS, SchedulingLab } from './placement-oracle/lab.js';

function wholeNumber(text: string): number {
  if (/^[1-9]\d{0,3}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 1 to 9999.');
}

const run = new Command('test:placement')
  .option('--count <n>', 'how many clusters and how many sets of roles to try', wholeNumber, 500)
  .option('--seed <n>', 'which ones to try', wholeNumber, 1)
  .option('--show-missed', 'also print the faults that got no warning')
  .parse()
  .opts<Run & { showMissed?: true }>();

const obstacle = await whyUnavailable(PROGRAMS);
if (obstacle !== undefined) {
  console.error(`Cannot run: ${obstacle}.`);
  process.exit(2);
}

const lab = await SchedulingLab.start();
try {
  console.log(`Kubernetes ${lab.plane.version}, seed ${run.seed}.`);
  for (const [name, compare] of Object.entries({
    Permissions: comparePermissions,
    Placement: comparePlacement,
  })) {
    const { asked, faults, missed, falseWarnings } = await compare(lab, run);
    for (const each of falseWarnings) console.log(`FALSE WARNING ${JSON.stringify(each)}`);
    for (const each of run.showMissed ? missed : []) console.log(`MISSED ${JSON.stringify(each)}`);
    const share = ((100 * missed.length) / Math.max(1, faults)).toFixed(1);
    console.log(
      `${name}: ${asked} asked, ${faults} faults, ${missed.length} missed (${share}%), ${falseWarnings.length} false warnings.`,
    );
    if (falseWarnings.length > 0) process.exitCode = 1;
  }
} finally {
  await lab.stop();
}
