// npm run soak: mixed reviews against a guard that reads a real cluster. Memory and descriptors must stay flat.
import { scratchFolder } from '../scripts/lab/cleanup.js';
import { startGuard } from '../scripts/lab/guard.js';
import { type Usage, usageOf } from '../scripts/lab/usage.js';
import { localCertificate } from './certificate.js';
import { moveToImageNode } from './image-node.js';
import { onKubeadmCluster } from './kubeadm-cluster.js';
import { type Call, COUNTER, runLoad } from './load.js';
import { type Figure, isMet, median, printFigures, printTable } from './measure.js';
import { recordReviews, type Reviews, versionWith } from './reviews.js';

const BATCHES = 20;
const BATCH = 10_000;
// A change costs the API server a dozen calls, so most of the mix is what clusters mostly send.
const RESYNCS_PER_MIX = 45;

function mixOf({ resync, imageChange, corefileChange }: Reviews): Call[] {
  const call = (body: string, expect: string, path = '/validate') => ({
    path,
    body: body.replace('"dryRun":true', '"dryRun":false'),
    expect,
  });
  const [admitted, denied] = ['"allowed":true', '"allowed":false'];
  return [
    ...Array.from({ length: RESYNCS_PER_MIX }, (_, at) =>
      call(resync, admitted, at % 2 === 0 ? '/validate' : '/mutate'),
    ),
    call(imageChange.replace(`:v${versionWith(COUNTER)}`, `:v1.14.${COUNTER}`), denied),
    call(imageChange.replace(`:v${versionWith(COUNTER)}`, ''), '"patchType"', '/mutate'),
    call(corefileChange, admitted),
    call(corefileChange.replace('loadbalance', `plugin${COUNTER}`), denied),
    call(`{"kind":${COUNTER}}`, '"code":400'),
  ];
}

await moveToImageNode();
const folder = scratchFolder('soak');
const samples = await onKubeadmCluster(async (plane) => {
  const calls = mixOf(await recordReviews(plane, await localCertificate(folder.path)));
  const guard = await startGuard({ kubeconfig: plane.kubeconfig });
  const usages: Usage[] = [];
  for (let batch = 0; batch < BATCHES; batch++) {
    await runLoad({ url: guard.url, ca: guard.ca, calls, connections: 16, requests: BATCH, seconds: 600 });
    usages.push(usageOf(guard.process.pid));
  }
  await guard.stop();
  return usages;
});
await folder.remove();

printTable('After each batch', [
  ['reviews', 'RSS MiB', 'descriptors'],
  ...samples.map(({ residentMib, descriptors }, at) => [String((at + 1) * BATCH), residentMib, descriptors]),
]);
// The first quarter is the heap finding its size.
const quarter = BATCHES / 4;
const growthOf = (field: keyof Usage) => {
  const values = samples.map((sample) => sample[field]);
  return median(values.slice(-quarter)) - median(values.slice(quarter, 2 * quarter));
};
const figures: Figure[] = [
  {
    name: 'RSS growth from the second quarter to the last, MiB',
    value: growthOf('residentMib'),
    target: { atMost: 5 },
  },
  { name: 'Descriptor growth', value: growthOf('descriptors'), target: { atMost: 2 } },
];
printFigures(figures);
process.exitCode = figures.every(isMet) ? 0 : 1;
