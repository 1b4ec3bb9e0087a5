// `npm run demo`: makes a few writes to CoreDNS with the guard in their way, and shows what happens to each.
import { messageOf } from '../src/text/errors.js';
import { directStage } from './demo/direct-stage.js';
import { explanationOf } from './demo/explain.js';
import { realStage } from './demo/real-stage.js';
import { ROWS, surprise } from './demo/rows.js';
import { KUBERNETES, type Stage } from './demo/stage.js';
import { controlPlanePrograms, versionOrAny } from './lab/control-plane.js';
import { whyUnavailable } from './lab/programs.js';

async function openStage(): Promise<Stage> {
  const version = await versionOrAny(KUBERNETES);
  const obstacle = await whyUnavailable(controlPlanePrograms(version));
  if (obstacle === undefined) return realStage(version);
  console.log(`No real control plane: ${obstacle}.`);
  return directStage();
}

/** Returns how many rows did not come out as expected. */
async function show(stage: Stage): Promise<number> {
  console.log(stage.description);
  let surprises = 0;
  for (const [index, row] of ROWS.entries()) {
    const result = await stage.perform(row);
    const problem = surprise(row, result);
    const lines = [...result.printed.trimEnd().split('\n'), `Stored: ${result.stored}`];
    lines.push(...(await explanationOf(row)));
    if (problem !== undefined) {
      lines.push(`UNEXPECTED: ${problem}.`);
      surprises++;
    }
    console.log([`\n${index + 1}. ${row.title}`, ...lines].join('\n   '));
  }
  return surprises;
}

/** Returns whether it came out as expected. */
async function showEnding(stage: Stage): Promise<boolean> {
  const title = `\n${ROWS.length + 1}. DNS's objects are broken, and one command brings them back`;
  const { printed, isRestored } = (await stage.breakAndRestore?.()) ?? {
    printed: 'This needs a real control plane.',
    isRestored: true,
  };
  const verdict = isRestored ? [] : ['UNEXPECTED: the objects are not as they were.'];
  console.log([title, ...printed.trimEnd().split('\n'), ...verdict].join('\n   '));
  return isRestored;
}

try {
  const stage = await openStage();
  const [surprises, isRestored] = await show(stage)
    .then(async (count) => [count, await showEnding(stage)] as const)
    .finally(() => stage.close());
  console.log(`\n${ROWS.length - surprises} of ${ROWS.length} writes came out as expected.`);
  process.exitCode = surprises === 0 && isRestored ? 0 : 1;
} catch (error) {
  console.error(`The demo could not run: ${messageOf(error)}`);
  process.exitCode = 1;
}
