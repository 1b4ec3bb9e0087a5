// The files of the official chart's ConfigMap, line by line: templates/configmap.yaml in coredns/helm.
import { EKS_COREFILE } from '../../catalog/stock-corefiles.js';
import { isRecord, valueAt } from '../../kube/fields.js';
import { COREFILE_KEY } from '../../model/corefile.js';
import { itemsAt } from '../yaml-text.js';
import { isSet } from './values.js';

export interface ChartLine {
  readonly text: string;
  /** The value that it is written from, and the line of that value. */
  readonly steps: readonly string[];
  readonly line?: number;
}

/** Go would print the value in a notation of its own, or Helm would fail on it. */
export class NotModelled extends Error {
  constructor(readonly steps: readonly string[]) {
    super();
  }
}

// From here on, Go prints a number with an exponent.
const FIRST_EXPONENT = 1e6;

const words = (...all: string[]): string => all.filter(Boolean).join(' ');

class Lines {
  constructor(
    private readonly values: unknown,
    private readonly addedDomain: string,
  ) {}

  printed(...steps: string[]): string {
    const value = valueAt(this.values, steps);
    if (!isSet(value)) return '';
    if (typeof value === 'string' && !value.trimEnd().includes('\n')) return value.trimEnd();
    if (value === true || (typeof value === 'number' && value < FIRST_EXPONENT)) return String(value);
    throw new NotModelled(steps);
  }

  /** The steps to each mapping of a list. */
  items(...steps: string[]): string[][] {
    const items = itemsAt(this.values, ...steps);
    const isList =
      items.length > 0 ? items.every(({ item }) => isRecord(item)) : !isSet(valueAt(this.values, steps));
    if (!isList) throw new NotModelled(steps);
    return items.map((each) => each.steps);
  }

  ofText(steps: string[], indent = ''): ChartLine[] {
    const value = valueAt(this.values, steps);
    if (!isSet(value)) return [];
    if (typeof value !== 'string') throw new NotModelled(steps);
    return value.split('\n').map((text, at) => ({ text: indent + text, steps, line: at + 1 }));
  }

  ofPlugin(plugin: string[]): ChartLine[] {
    const steps = [...plugin, 'name'];
    const [name, given] = [this.printed(...steps), this.printed(...plugin, 'parameters')];
    const parameters = name === 'kubernetes' && given ? words(this.addedDomain, given) : given;
    const block = this.ofText([...plugin, 'configBlock'], ' '.repeat(8));
    const head = { text: `    ${words(name, parameters, block.length > 0 ? '{' : '')}`, steps };
    return block.length === 0 ? [head] : [head, ...block, { text: '    }', steps }];
  }

  /** As in the chart, only the last zone gets the port, and without a port no space precedes the brace. */
  ofServer(steps: string[]): ChartLine[] {
    const zones = this.items(...steps, 'zones').map(
      (zone) => this.printed(...zone, 'scheme') + (this.printed(...zone, 'zone') || '.'),
    );
    const port = this.printed(...steps, 'port');
    return [
      { text: `${zones.join(' ') || '.'}${port && `:${port} `}{`, steps },
      ...this.items(...steps, 'plugins').flatMap((plugin) => this.ofPlugin(plugin)),
      { text: '}', steps },
    ];
  }
}

/** By key. RKE2's fork puts `addedDomain` before the parameters of `kubernetes`. Throws `NotModelled`. */
export function chartFiles(values: unknown, addedDomain = ''): Map<string, ChartLine[]> {
  const lines = new Lines(values, addedDomain);
  const extra = valueAt(values, ['extraConfig']);
  const first = Object.keys(isRecord(extra) ? extra : {})
    .sort()
    .map((name) => ({
      text: words(name, lines.printed('extraConfig', name, 'parameters')),
      steps: ['extraConfig', name],
    }));
  return new Map([
    [COREFILE_KEY, [...first, ...lines.items('servers').flatMap((server) => lines.ofServer(server))]],
    ...lines
      .items('zoneFiles')
      .map((file) => [lines.printed(...file, 'filename'), lines.ofText([...file, 'contents'])] as const),
  ]);
}

/** The EKS add-on takes the Corefile as one text. Throws `NotModelled`. */
export function addOnFiles(values: unknown): Map<string, ChartLine[]> {
  const given = isSet(valueAt(values, ['corefile'])) ? values : { corefile: EKS_COREFILE };
  return new Map([[COREFILE_KEY, new Lines(given, '').ofText(['corefile'])]]);
}
