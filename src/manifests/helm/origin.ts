// From a field of a rendered object back to the value that it comes from.
import { stepsOf, valueAt } from '../../kube/fields.js';
import type { Manifest } from '../manifest.js';
import { textAt } from '../yaml-text.js';
import type { ChartLine } from './corefile.js';
import { flattened, type FoundValue, lookUp, stepsOfKey, type ValueOrigin, type Values } from './values.js';

/** The values that are not named like the field that they set, likeliest first. */
const KEYS_BY_FIELD: Readonly<Record<string, readonly string[]>> = {
  image: ['image.tag', 'image.repository', 'global.systemDefaultRegistry'],
  imagePullPolicy: ['image.pullPolicy'],
  data: ['corefile', 'servers', 'extraConfig', 'zoneFiles'],
  ports: ['servers.0.servicePort', 'servers.0.port', 'servers'],
  livenessProbe: ['corefile', 'servers'],
  readinessProbe: ['corefile', 'servers'],
  type: ['serviceType'],
  replicas: ['replicaCount'],
  strategy: ['rollingUpdate'],
  labels: ['podLabels', 'customLabels', 'k8sAppLabelOverride', 'isClusterService'],
  serviceAccountName: ['serviceAccount'],
  volumes: ['extraVolumes', 'extraSecrets', 'deployment.skipConfig'],
  volumeMounts: ['extraVolumeMounts'],
  securityContext: ['podSecurityContext'],
};

function ofField({ id }: Manifest, steps: readonly string[], values: Values): FoundValue | undefined {
  const section = id.kind === 'Service' ? 'service' : 'deployment';
  const keys = steps.flatMap((field, at) => {
    const others = (valueAt(KEYS_BY_FIELD, [field]) as string[] | undefined)?.map(stepsOfKey) ?? [];
    const own = [[section, ...steps.slice(at)], steps.slice(at), [section, field], [field]];
    return field === 'image' ? others : [...own, ...others];
  });
  return keys.map((key) => lookUp(values, key)).find((found) => found !== undefined && found.at.value !== '');
}

const squeezed = (text: string): string => text.trim().replace(/\s+/g, ' ');

/** Helm's own output may differ from the model's in its spaces, and in any other way. */
function modelLine(rendered: string, line: number, lines: readonly ChartLine[]): ChartLine | undefined {
  const texts = rendered.split('\n').slice(0, line).map(squeezed);
  const turn = texts.filter((text) => text === texts.at(-1)).length - 1;
  return lines.filter(({ text }) => squeezed(text) === texts.at(-1))[turn];
}

/** Every line of text in the values, for a chart that is not modelled. */
function linesIn(value: unknown, steps: readonly string[] = []): ChartLine[] {
  if (typeof value === 'string') return value.split('\n').map((text, at) => ({ text, steps, line: at + 1 }));
  return Object.entries(value ?? {}).flatMap(([step, inner]) => linesIn(inner, [...steps, step]));
}

/** Undefined for what the user did not set. */
export function valueBehind(
  { values, files }: { values: Values; files: ReadonlyMap<string, readonly ChartLine[]> },
  rendered: Manifest,
  pointer: string,
  line = 0,
): ValueOrigin | undefined {
  const steps = stepsOf(pointer);
  const [, key = ''] = steps;
  const written = (lines: readonly ChartLine[]) => {
    const from = line > 0 ? modelLine(textAt(rendered.value, ...steps) ?? '', line, lines) : undefined;
    const found = from && lookUp(values, from.steps);
    return found && { ...found, line: from.line, excerpt: from.text };
  };
  return (
    written(files.get(key) ?? []) ?? written(linesIn(flattened(values))) ?? ofField(rendered, steps, values)
  );
}
