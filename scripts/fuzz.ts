// npm run fuzz -- image|corefile|review [SECONDS]
import fc from 'fast-check';
import { TARGETS } from './fuzz/targets.js';

// Far above what any of these inputs needs, so that only work which is not linear trips it.
const SLOW_CPU_MS = 1500;

const [name = '', seconds = '600'] = process.argv.slice(2);
const target = TARGETS[name];
if (target === undefined || !(Number(seconds) > 0)) {
  console.error(`Usage: npm run fuzz -- ${Object.keys(TARGETS).join('|')} [SECONDS]`);
  process.exit(2);
}

const property = fc.asyncProperty(target.inputs, async (input) => {
  const before = process.cpuUsage();
  await target.check(input);
  const cpuMs = process.cpuUsage(before).user / 1000;
  if (cpuMs > SLOW_CPU_MS) throw new Error(`${input.length} characters took ${cpuMs} ms of CPU`);
});

// In batches, since one endless run would keep a record of every input.
const end = Date.now() + Number(seconds) * 1000;
let inputs = 0;
for (; Date.now() < end; inputs += 1000) await fc.assert(property, { numRuns: 1000 });
console.log(`${name}: ${inputs} inputs in ${seconds} s, no fault`);
