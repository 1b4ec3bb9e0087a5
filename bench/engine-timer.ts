// Prints the CPU time that `evaluate` takes for changes to the Corefile of an example cluster.
import example from '../test/fixtures/answers-cluster.json' with { type: 'json' };
import { corednsConfigMap, corefile } from '../scripts/lab/objects.js';
import { decodeObject } from '../src/kube/decode.js';
import type { KubeObject } from '../src/kube/kinds/index.js';
import { ObjectStore } from '../src/kube/store.js';
import { evaluate } from '../src/policy/evaluate.js';
import { defaultSettings } from '../src/policy/policy-file.js';
import { ENTRIES, GROWING_COREFILES } from './corefiles.js';
import type { EngineTimes } from './engine-cost.js';
import { median } from './measure.js';

const USUAL_CHANGES = 200;
const ROUNDS = 3;

function decode(raw: { kind: string; metadata: { name: string; namespace: string } }): KubeObject {
  const decoded = decodeObject(raw, { kind: raw.kind, ...raw.metadata });
  if (!decoded.ok) throw new Error(decoded.fault);
  return decoded.object;
}

const settings = defaultSettings();
const cluster = {
  kubernetes: { minor: 35, patch: 0, text: 'v1.35.0' },
  objects: new ObjectStore(example.items.map(decode)),
};

/** Both sides are decoded anew each time, as in a review, so nothing is known from an earlier one. */
function cpuMs(text: string, changes = 1): number {
  const began = process.cpuUsage();
  for (let count = 0; count < changes; count++) {
    const object = decode(corednsConfigMap(text.replace('cache 30', `cache ${31 + count}`)));
    evaluate({ writes: [{ object, old: decode(corednsConfigMap(text)), origin: 'api' }], cluster }, settings);
  }
  const { user, system } = process.cpuUsage(began);
  return (user + system) / 1000 / changes;
}

const medianOf = (measure: (round: number) => number) =>
  median(Array.from({ length: ROUNDS }, (_, round) => measure(round)));

const times: EngineTimes = {
  usual: medianOf(() => cpuMs(corefile(), USUAL_CHANGES)),
  growing: Object.entries(GROWING_COREFILES).map(([name, textOf]) => ({
    name,
    ms: ENTRIES.map((count) => medianOf((round) => cpuMs(textOf(count, round)))),
  })),
};
process.stdout.write(JSON.stringify(times));
