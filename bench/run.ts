// npm run bench [-- PART…]
import { cpus } from 'node:os';
import { scratchFolder } from '../scripts/lab/cleanup.js';
import { measureAddedLatency } from './added-latency.js';
import { measureCommandLine } from './command-line.js';
import { measureCrowdedNamespace } from './crowded-namespace.js';
import { measureEngine } from './engine-cost.js';
import { moveToImageNode } from './image-node.js';
import { measureImagesLock } from './images-lock.js';
import { onKubeadmCluster } from './kubeadm-cluster.js';
import { measureLargeCluster } from './large-cluster.js';
import { measureLargeCorefile } from './large-corefile.js';
import { measureLargeRepository } from './large-repository.js';
import { elapsedMs, type Figure, printFigures } from './measure.js';
import { measureThroughput } from './throughput.js';

/** Each gets a scratch folder, and stops what it starts. */
const PARTS: Readonly<Record<string, (folder: string) => Promise<Figure[]>>> = {
  throughput: (folder) => onKubeadmCluster((plane) => measureThroughput(plane, folder)),
  latency: () => onKubeadmCluster(measureAddedLatency),
  size: () => onKubeadmCluster(measureLargeCorefile),
  engine: measureEngine,
  crowd: measureCrowdedNamespace,
  large: measureLargeCluster,
  cli: measureCommandLine,
  repository: measureLargeRepository,
  lock: measureImagesLock,
};

const chosen = process.argv.slice(2);
const unknown = chosen.find((name) => !Object.hasOwn(PARTS, name));
if (unknown !== undefined) {
  console.error(`The benchmark has no part "${unknown}". Choose from: ${Object.keys(PARTS).join(', ')}.`);
  process.exit(2);
}

await moveToImageNode();
console.log(
  `Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model ?? 'an unknown processor'}`,
);
const figures: Figure[] = [];
for (const [name, measure] of Object.entries(PARTS)) {
  if (chosen.length > 0 && !chosen.includes(name)) continue;
  const folder = scratchFolder('bench');
  const ms = await elapsedMs(async () => figures.push(...(await measure(folder.path))));
  console.log(`(${name} took ${Math.round(ms / 1000)} s)`);
  await folder.remove();
}
printFigures(figures);
