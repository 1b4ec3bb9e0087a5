// How long `images lock` takes on a real registry, with a manifest and a layer of its own for each tag and platform.
import { GUARD_BUNDLE } from '../scripts/lab/guard.js';
import { mustRun } from '../scripts/lab/process.js';
import { LabRegistry } from '../scripts/lab/registry.js';
import { elapsedMs, type Figure, inTurns, median } from './measure.js';

const TAGS = 200;
const ROUNDS = 3;
const PLATFORMS = ['linux/amd64', 'linux/arm64'];

export async function measureImagesLock(): Promise<Figure[]> {
  const registry = await LabRegistry.start();
  try {
    for (let patch = 0; patch < TAGS; patch++) registry.push(`k8s/coredns:v1.99.${patch}`, PLATFORMS);
    const args = [
      GUARD_BUNDLE,
      'images',
      'lock',
      `${registry.host}/k8s/coredns`,
      `--platform=${PLATFORMS.join()}`,
    ];
    const lock = async () => {
      const locked = (await mustRun(process.execPath, args)).match(/@sha256:/g)?.length;
      if (locked !== TAGS) throw new Error(`images lock listed ${String(locked)} of ${TAGS} tags.`);
    };
    const [times = []] = await inTurns(ROUNDS, [() => elapsedMs(lock)]);
    return [
      {
        name: `images lock of ${TAGS} tags for two platforms, s`,
        value: median(times) / 1000,
        target: { atMost: 5 },
      },
    ];
  } finally {
    await registry.stop();
  }
}
