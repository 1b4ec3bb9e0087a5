import { parseReal } from '../../go/numbers.js';
import type { PluginConfig } from '../config.js';
import { changing } from '../release.js';
import { findFile, requireFile } from '../setup/file-values.js';
import type { Line, Value } from '../setup/line.js';
import { checkLabelSelector } from '../setup/pattern-values.js';
import {
  fixedCount,
  lastOption,
  line,
  many,
  oneOrMore,
  optional,
  type PluginSpec,
  type Use,
  type Uses,
} from '../setup/spec.js';
import { any, duration, integer, oneOf, real, satisfying, text, url } from '../setup/values.js';
import type { Token } from '../syntax/lexer.js';
import { readZones, zonesNamedBy } from '../zones.js';
import { fallthrough, flag, transferOption, upstream, zones } from './common.js';
import { argumentsOf, fallthroughOf, hasUnknown, originOf, undecided, zonesOf } from './configuring.js';

const count = line(integer({ min: 0 }));
const ttl = (min: number) => line(integer({ min, max: 3600 }), many(text));
const selector = { args: oneOrMore(any('a label selector')), check: checkLabelSelector };
const kubeconfig = any('the path of a kubeconfig file');
const context = any('a context');
const float32 = satisfying(
  'a number below 3.4e38',
  (word) => /inf/i.test(word) || Math.fround(parseReal(word) ?? 0) !== Infinity,
);

/** The plugin's arguments, or else the keys of its block. */
function servedZones({ line: first }: Use): readonly Token[] {
  return first.args.length > 0 ? first.args : first.context.block.keys;
}

function checkClusterDomain(use: Use): void {
  const { release, args } = use.line;
  const mayBeDomain = (word: Token) => {
    const names = zonesNamedBy(word, release);
    // A bad key is a fault of its own, and before 1.8.4 a bad argument became the root.
    if (names.length === 0) return args.length === 0 || !release.atLeast('1.8.4');
    return names.some((name) => !name.endsWith('.in-addr.arpa.') && !name.endsWith('.ip6.arpa.'));
  };
  if (!servedZones(use).some((word) => word.unknown === true || mayBeDomain(word))) {
    use.line.conflict(
      'with no valid zone but reverse zones',
      'add the cluster domain, such as cluster.local',
    );
  }
}

function checkMulticluster(use: Use): void {
  const option = lastOption(use, 'multicluster');
  if (option === undefined || !use.isFullyRead || servedZones(use).some((word) => word.unknown === true))
    return;
  const { release } = option;
  const served = new Set(servedZones(use).flatMap((word) => zonesNamedBy(word, release).slice(0, 1)));
  for (const word of option.args) {
    const [name = '', ...more] = zonesNamedBy(word, release);
    if (name === '' || more.length > 0 || name.endsWith('.arpa.') || served.has(name)) continue;
    option.reject(word, 'add it after "kubernetes" too', { complaint: 'is not a zone of the plugin' });
  }
}

function checkExclusive(use: Use, name: string, other: string): void {
  if (lastOption(use, other) !== undefined)
    lastOption(use, name)?.conflict(`together with ${other}`, 'keep one of the two');
}

/** Only the last kubeconfig is opened, and the TLS files only for an endpoint. */
function checkCredentials(use: Use): void {
  const config = lastOption(use, 'kubeconfig');
  const [path] = config?.args ?? [];
  if (config !== undefined && path !== undefined && path.text !== '') requireFile(path, config, false);
  const tls =
    config === undefined && lastOption(use, 'endpoint') !== undefined ? lastOption(use, 'tls') : undefined;
  for (const word of tls?.args ?? []) {
    if (tls === undefined || findFile(word.text, tls, false).kind === 'file') continue;
    tls.doubt(
      word,
      'names a file that cannot be seen, and CoreDNS may exit without it',
      'make sure that the pod has it',
    );
  }
}

function checkZones([first]: readonly Use[]): void {
  if (first === undefined) return;
  checkClusterDomain(first);
  checkMulticluster(first);
}

/** The last line of each counts. A kubeconfig takes the place of the endpoint. */
function checkConnection(use: Use): void {
  if (!use.isFullyRead) return;
  const checkLast = (name: string, value: Value) => {
    const option = lastOption(use, name);
    const [word] = option?.args ?? [];
    if (option?.faulty === false && word !== undefined && word.unknown !== true) option.check(value, word);
  };
  // Go's `time.NewTicker` panics on anything less.
  checkLast('startup_timeout', duration({ min: '1ns' }));
  checkLast('apiserver_qps', float32);
  if (lastOption(use, 'kubeconfig') === undefined && use.line.release.atLeast('1.4.0'))
    checkLast('endpoint', url);
}

function checkKubernetes(use: Use): void {
  checkConnection(use);
  checkExclusive(use, 'namespace_labels', 'namespaces');
  checkExclusive(use, 'zonal', 'noendpoints');
  checkCredentials(use);
}

function checkEndpoints(option: Line): void {
  const { args, release } = option;
  const [, second] = args;
  if (second === undefined) return;
  const secure = args.find((word) => word.text.includes('://') && !word.text.startsWith('http://'));
  if (release.atLeast('1.4.0'))
    option.lint(second, 'is ignored, as is every endpoint but the first', 'keep one endpoint');
  else if (secure !== undefined && release.atLeast('1.3.1'))
    option.reject(secure, 'keep one endpoint, or use http://');
}

function configureKubernetes(uses: Uses): PluginConfig[] {
  const [use] = uses;
  const { line: first } = use;
  const has = (...names: string[]) => use.options.some(({ name }) => names.includes(name));
  const served = zonesOf(use);
  const passedOn = fallthroughOf(uses);
  const multiclusterZones = readZones(lastOption(use, 'multicluster')?.args ?? [], first.context);
  const namespaces = argumentsOf(use, 'namespaces');
  const pods = lastOption(use, 'pods')?.args ?? [];
  if (!served || !passedOn || !multiclusterZones || hasUnknown([...namespaces, ...pods]))
    return [undecided(use, served)];
  const mode = pods[0]?.text;
  return [
    {
      kind: 'kubernetes',
      ...originOf(use),
      zones: served,
      fallthrough: passedOn,
      pods: mode === 'insecure' || mode === 'verified' ? mode : 'disabled',
      namespaces: namespaces.length === 0 ? undefined : namespaces.map((word) => word.text),
      hasSelector: has('labels', 'namespace_labels'),
      watchesEndpoints: !has('noendpoints'),
      isInCluster: !has('kubeconfig', 'endpoint'),
      multiclusterZones,
    },
  ];
}

export const kubernetes: PluginSpec = {
  effect: 'configured',
  args: zones,
  repeat: 'error',
  // It registers its logging flags at each setup.
  oncePerProcess: { since: '1.8.5', removedIn: '1.8.6' },
  check: checkKubernetes,
  checkAll: checkZones,
  options: {
    apiserver_burst: { effect: 'none', since: '1.14.0', args: count },
    apiserver_max_inflight: { effect: 'none', since: '1.14.0', args: count },
    apiserver_qps: { effect: 'none', since: '1.14.0', args: line(real({ min: 0 })) },
    endpoint: { args: oneOrMore(any('the URL of an API server')), check: checkEndpoints },
    endpoint_pod_names: flag,
    fallthrough,
    ignore: { args: line(optional(oneOf(['empty_service'])), many(text)) },
    kubeconfig: {
      since: '1.2.3',
      args: changing(line(kubeconfig, context), ['1.8.2', line(kubeconfig, optional(context))]),
    },
    labels: selector,
    multicluster: { since: '1.12.2', args: zones },
    namespace_labels: { since: '1.5.0', ...selector },
    namespaces: { effect: 'configured', args: oneOrMore(any('a namespace')) },
    noendpoints: { effect: 'configured', ...flag },
    pods: { effect: 'configured', args: line(oneOf(['disabled', 'insecure', 'verified'])) },
    // 1.6.x means to ignore it, but passes over only the word, and then trips on its argument.
    resyncperiod: {
      effect: 'none',
      args: changing(line(duration(), many(text)), ['1.6.0', fixedCount()]),
      obsoleteFrom: '1.5.0',
      removedIn: '1.7.0',
    },
    startup_timeout: { effect: 'none', since: '1.12.3', args: line(duration(), many(text)) },
    tls: { args: line(any('a certificate file'), any('a key file'), any('a CA file')) },
    transfer: transferOption,
    ttl: { effect: 'none', args: changing(ttl(5), ['1.3.0', ttl(0)]) },
    upstream: { ...upstream, obsoleteFrom: '1.4.0', removedIn: '1.7.0' },
    zonal: { since: '1.14.7', ...flag },
  },
  configure: configureKubernetes,
};
