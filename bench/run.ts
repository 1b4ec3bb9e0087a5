// npm run bench [-- throughput latency crowd engine size cli lock]
import { cpus } from 'node:os';
import { scratchFolder } from '../scripts/lab/cleanup.js';
import { ControlPlane } from '../scripts/lab/control-plane.js';
import { measureAddedLatency } from './added-latency.js';
import { localCertificate } from './certificate.js';
import { measureCommandLine } from './command-line.js';
import { measureEngine } from './engine-cost.js';
import { moveToImageNode } from './image-node.js';
import { measureImagesLock } from './images-lock.js';
import { measureCrowdedNamespace } from './crowded-namespace.js';
import { measureLargeCorefile } from './large-corefile.js';
import { type Figure, printFigures } from './measure.js';
import { KUBERNETES, recordReviews } from './reviews.js';
import { measureThroughput } from './throughput.js';

await moveToImageNode();
const chosen = process.argv.slice(2);
const wants = (part: string) => chosen.length === 0 || chosen.includes(part);

console.log(
  `Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model ?? 'an unknown processor'}`,
);
const folder = scratchFolder('bench');
const figures: Figure[] = [];

if (['throughput', 'latency', 'size'].some(wants)) {
  const certificate = await localCertificate(folder.path);
  const plane = await ControlPlane.start({ version: KUBERNETES });
  const reviews = await recordReviews(plane, certificate);
  if (wants('latency')) figures.push(...(await measureAddedLatency(plane)));
  if (wants('size')) figures.push(...(await measureLargeCorefile(plane)));
  // Even an idle control plane would take CPU from what follows.
  await plane.stop();
  if (wants('throughput')) figures.push(...(await measureThroughput(reviews, certificate)));
}
if (wants('engine')) figures.push(...(await measureEngine(folder.path)));
if (wants('crowd')) figures.push(...(await measureCrowdedNamespace()));
if (wants('cli')) figures.push(...(await measureCommandLine(folder.path)));
if (wants('lock')) figures.push(...(await measureImagesLock()));

printFigures(figures);
await folder.remove();
