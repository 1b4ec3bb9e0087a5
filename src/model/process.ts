// The environment and flags that the CoreDNS process starts with.
import { posix } from 'node:path';
import gte from 'semver/functions/gte.js';
import { NON_ROOT_HOME, NON_ROOT_SINCE, ROOT_DIRECTORY_AGAIN_SINCE } from '../catalog/coredns-image.js';
import { DNS_PORT } from '../dns/answer.js';
import { referenceOf } from '../image/reference.js';
import { parseVersionTag } from '../image/tag.js';
import type { Container } from '../kube/pod-template.js';
import { entryOf } from '../text/maps.js';
import { isWithin } from './mounts.js';

// Set by the runtime, the stock image, or the kubelet for each Service.
const AMBIENT_VARIABLE = /^(?:HOSTNAME|HOME|PATH|TERM|SSL_CERT_FILE)$|_SERVICE_HOST$|_PORT(?:_|$)/;
const REFERENCE = /\$\(([^()]*)\)/g;

// A chain of references can double a value at each step.
const MAX_VALUE_LENGTH = 4096;

export type Environment = (name: string) => string | undefined;

/** Replaces `$(NAME)` as the kubelet does. Undefined when a value cannot be known. */
function expand(text: string, variables: ReadonlyMap<string, string | undefined>): string | undefined {
  const names = [...text.matchAll(REFERENCE)].map(([, name = '']) => name);
  if (text.includes('$$') || names.some((name) => variables.get(name) === undefined)) return undefined;
  const length = names.reduce((sum, name) => sum + (variables.get(name)?.length ?? 0), text.length);
  if (length > MAX_VALUE_LENGTH) return undefined;
  return text.replace(REFERENCE, (_, name: string) => variables.get(name) ?? '');
}

export interface Process {
  readonly env: Environment;
  readonly workingDirectory: string;
  /** `command` and then `args`. A word that a variable decides is undefined. */
  readonly words: readonly (string | undefined)[];
  /** The absolute path after `-conf`; `unknown` when a variable or a wrapper decides it. */
  readonly conf: { readonly path: string } | 'unset' | 'unknown';
  /** The port of a server block that names none. Only a guess unless `isPortKnown`. */
  readonly defaultPort: number;
  /** False when a variable or a wrapper script decides `-dns.port`. */
  readonly isPortKnown: boolean;
}

/** The last value of a Go flag, which may have one dash or two, and `=` or a space. */
function flagValue(words: readonly (string | undefined)[], names: readonly string[]) {
  let found: { value: string | undefined } | undefined;
  words.forEach((word, index) => {
    const [, name = '', inline] = /^--?([^=]+)(?:=(.*))?$/s.exec(word ?? '') ?? [];
    if (names.includes(name)) found = { value: inline ?? words[index + 1] };
  });
  return found;
}

export const isWrapped = ({ command }: Container): boolean =>
  command[0] !== undefined && posix.basename(command[0]) !== 'coredns';

function portOf(
  container: Container,
  words: readonly (string | undefined)[],
): Pick<Process, 'defaultPort' | 'isPortKnown'> {
  const flag = flagValue(words, ['dns.port', 'p']);
  const port = Number(flag?.value);
  if (Number.isInteger(port)) return { defaultPort: port, isPortKnown: !isWrapped(container) };
  // An unknown word may be the flag itself, unless it is the value of -conf.
  const mayHideFlag = words.some(
    (word, index) => word === undefined && !/^--?conf$/.test(words[index - 1] ?? ''),
  );
  return { defaultPort: DNS_PORT, isPortKnown: flag === undefined && !mayHideFlag && !isWrapped(container) };
}

function confOf(
  container: Container,
  words: readonly (string | undefined)[],
  directory: string,
): Process['conf'] {
  const flag = flagValue(words, ['conf']);
  if (isWrapped(container)) return 'unknown';
  if (flag === undefined) return words.includes(undefined) ? 'unknown' : 'unset';
  return flag.value === undefined || flag.value === 'stdin'
    ? 'unknown'
    : { path: posix.resolve(directory, flag.value) };
}

/** Another image of such a release may be a copy or a build of its own. Where the pod mounts its files tells which. */
function imageDirectory({ image, volumeMounts }: Container, isStockImage: boolean): string {
  const version = parseVersionTag(referenceOf(image)?.tag)?.version;
  if (version === undefined || !gte(version, NON_ROOT_SINCE) || gte(version, ROOT_DIRECTORY_AGAIN_SINCE))
    return '/';
  const mountsAtHome = volumeMounts.some(({ mountPath }) => isWithin(mountPath, NON_ROOT_HOME));
  return isStockImage || mountsAtHome ? NON_ROOT_HOME : '/';
}

const ofStockImages = new WeakMap<Container, Process>();
const ofOtherImages = new WeakMap<Container, Process>();

export const processOf = (container: Container, isStockImage: boolean): Process =>
  entryOf(isStockImage ? ofStockImages : ofOtherImages, container, () =>
    readProcess(container, isStockImage),
  );

function readProcess(container: Container, isStockImage: boolean): Process {
  const variables = new Map<string, string | undefined>();
  for (const { name, value = '', valueFrom } of container.env) {
    variables.set(name, valueFrom ? undefined : expand(value, variables));
  }
  const othersAreUnset = isStockImage && container.envFrom.length === 0;
  const words = [...container.command, ...container.args].map((word) => expand(word, variables));
  const workingDirectory = posix.resolve(
    '/',
    container.workingDir || imageDirectory(container, isStockImage),
  );

  return {
    env: (name) => {
      if (variables.has(name)) return variables.get(name);
      return othersAreUnset && !AMBIENT_VARIABLE.test(name) ? '' : undefined;
    },
    workingDirectory,
    words,
    conf: confOf(container, words, workingDirectory),
    ...portOf(container, words),
  };
}
