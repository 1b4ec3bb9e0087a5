// Helm values from the several places that a release takes them from, each with the way back to its line.
import { isRecord, pointerTo, valueAt } from '../../kube/fields.js';
import { type FileLocation, locateInFile, type Written } from '../locate.js';
import { Source, Unreadable } from '../source.js';
import { documentsIn } from '../yaml-text.js';

export interface SetValue {
  readonly value: unknown;
  /** Into the object that installs the chart. */
  readonly pointer: string;
  readonly locate: (innerLine?: number) => FileLocation;
  /** Undefined for what is absent. */
  readonly at: (...steps: string[]) => SetValue | undefined;
}

/** One place that gives values. */
export interface Layer {
  /** The key that it sets. Empty for all of them. */
  readonly steps: readonly string[];
  readonly at: SetValue;
  /** Its name, if what it gives is out of sight. */
  readonly unread?: string;
}

/** The layer that wins comes first. */
export type Values = readonly Layer[];

export function fieldAt(written: Written, ...steps: string[]): SetValue | undefined {
  const value = valueAt(written.value, steps);
  if (value === undefined) return undefined;
  const pointer = pointerTo(...steps);
  return {
    value,
    pointer,
    locate: (line) => locateInFile(written, pointer, line),
    at: (...more) => fieldAt(written, ...steps, ...more),
  };
}

export const itemsOf = (list: SetValue | undefined): SetValue[] =>
  Array.isArray(list?.value) ? list.value.flatMap((_, index) => list.at(String(index)) ?? []) : [];

/** What a template's `if` takes as true. */
export const isSet = (value: unknown): boolean =>
  Boolean(value) && (typeof value !== 'object' || Object.keys(value as object).length > 0);

/** Those of these fields that are set, as places that may change anything. */
export const unreadIn = (parent: SetValue | undefined, ...names: string[]): Layer[] =>
  names.flatMap((unread) => {
    const at = parent?.at(unread);
    return at && isSet(at.value) ? { steps: [], at, unread } : [];
  });

/** The value is taken to be out of sight, and `standIn` is rendered in its place. */
export const unreadAs = (unread: string, steps: readonly string[], standIn: SetValue): Layer[] => [
  { steps, at: standIn, unread },
  { steps, at: standIn },
];

/** A value of another document, as the object that refers to it sees it. */
function seenFrom(pointer: string, inner: SetValue, place: (found: FileLocation) => FileLocation): SetValue {
  return {
    value: inner.value,
    pointer,
    locate: (line) => place(inner.locate(line)),
    at(...steps) {
      const deeper = inner.at(...steps);
      return deeper && seenFrom(pointer, deeper, place);
    },
  };
}

function parsed(
  source: Source,
  name: string,
  by: SetValue,
  place: (found: FileLocation) => FileLocation,
): Values {
  const documents = documentsIn(source);
  if (documents instanceof Unreadable)
    return [{ steps: [], at: by, unread: `${name}, which is not valid YAML,` }];
  // SOPS keeps its keys beside the values that it has encrypted.
  if (documents.some(({ value }) => valueAt(value, ['sops']) !== undefined))
    return [{ steps: [], at: by, unread: name }];
  const roots = documents.toReversed().flatMap((document) => fieldAt(document) ?? []);
  return roots.flatMap((root) => inMapping(seenFrom(by.pointer, root, place)));
}

export const inMapping = (at: SetValue | undefined): Values =>
  at && isRecord(at.value) ? [{ steps: [], at }] : [];

/** `by` is the field that refers to the file, and `name` that field's name. */
export const inFile = (source: Source | undefined, name: string, by: SetValue): Values =>
  source ? parsed(source, name, by, (found) => found) : [{ steps: [], at: by, unread: name }];

/** YAML in a string. */
export const inText = (text: SetValue | undefined, name: string, by: SetValue): Values =>
  typeof text?.value === 'string'
    ? parsed(new Source('', text.value), name, by, ({ line }) => text.locate(line))
    : inFile(undefined, name, by);

/** A field that holds a mapping, or YAML in a string. */
export function inField(parent: SetValue | undefined, name: string): Values {
  const at = parent?.at(name);
  return typeof at?.value === 'string' ? inText(at, name, at) : inMapping(at);
}

/** A key of Helm's --set, such as `servers[0].port` or `podLabels.example\.com/a`. */
export const stepsOfKey = (key: string): string[] =>
  (key.match(/(?:\\.|[^.[\]\\])+/g) ?? []).map((step) => step.replace(/\\(.)/g, '$1'));

/** As --set, which gives these words and whole numbers their types: typedVal in Helm's pkg/strvals/parser.go. */
export function inSetting(key: string, at: SetValue | undefined, isText = false): Values {
  if (at === undefined) return [];
  const text = typeof at.value === 'string' && !isText ? at.value : '';
  const isTyped = /^(?:true|false|null|0|-?[1-9]\d*)$/i.test(text);
  const value: unknown = isTyped ? JSON.parse(text.toLowerCase()) : at.value;
  return [{ steps: stepsOfKey(key), at: { ...at, value } }];
}

/** The values of a subchart. */
export const below = (values: Values, key: string): Values =>
  values.flatMap((layer) => {
    const [first, ...steps] = layer.steps;
    if (first !== undefined) return first === key ? { ...layer, steps } : [];
    return layer.unread === undefined ? inMapping(layer.at.at(key)) : layer;
  });

/** Mappings are merged, and all else is replaced. */
export function merged(under: unknown, over: unknown): unknown {
  if (!isRecord(under) || !isRecord(over)) return over;
  const entries = Object.entries(over).map(
    ([key, value]) => [key, merged(valueAt(under, [key]), value)] as const,
  );
  return { ...under, ...Object.fromEntries(entries) };
}

// Helm refuses a larger index: MaxIndex in pkg/strvals/parser.go is 65536.
const INDEX = /^\d{1,4}$/;

function setIn(under: unknown, [step, ...rest]: readonly string[], value: unknown): unknown {
  if (step === undefined) return merged(under, value);
  const inner = setIn(valueAt(under, [step]), rest, value);
  if (INDEX.test(step) && !isRecord(under))
    return Object.assign(Array.isArray(under) ? under.slice() : [], { [step]: inner });
  return { ...(isRecord(under) ? under : {}), [step]: inner };
}

/** All that is in sight, as the one file that Helm would be given. */
export const flattened = (values: Values): unknown =>
  values.reduceRight<unknown>(
    (under, { steps, at, unread }) => (unread === undefined ? setIn(under, steps, at.value) : under),
    {},
  );

export interface FoundValue {
  readonly at: SetValue;
  /** No place that is out of sight can override it. */
  readonly isFinal: boolean;
}

export interface ValueOrigin extends FoundValue {
  /** The line of the value's text. */
  readonly line?: number | undefined;
  /** The line of the Corefile, which is written from several values. */
  readonly excerpt?: string;
}

/** Where a key is set, or a part of it. */
export function lookUp(values: Values, steps: readonly string[]): FoundValue | undefined {
  let isFinal = true;
  for (const layer of values.filter((each) => each.steps.every((step, at) => step === (steps[at] ?? step)))) {
    const at = layer.unread === undefined ? layer.at.at(...steps.slice(layer.steps.length)) : undefined;
    if (at) return { at, isFinal };
    isFinal &&= layer.unread === undefined;
  }
  return undefined;
}
