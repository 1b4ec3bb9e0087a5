// What it costs to go without something. What is not known to be harmless is taken to lose meaning, so a new
// plugin or option is safe before anyone has thought about it.
import { PLUGINS } from '../../corefile/plugins/index.js';
import type { Release } from '../../corefile/release.js';
import { effectOfOption, findOption } from '../../corefile/setup/options.js';
import type { OptionSpec } from '../../corefile/setup/spec.js';

export interface Consequence {
  readonly text: string;
  readonly losesMeaning: boolean;
}

const harmless = (text: string): Consequence => ({ text, losesMeaning: false });
const loss = (text: string): Consequence => ({ text, losesMeaning: true });

const TUNING = harmless('This is tuning: the same names resolve, for the same clients.');
const OBSOLETE = harmless('CoreDNS no longer needs it.');
const UNREAD = harmless('No release ever acted on it.');
const UNKNOWN = loss('Answers, or who gets them, may change.');

const KNOWN = new Map<string, Consequence>([
  ['acl', loss('The clients that it turned away are answered.')],
  ['federation', loss('Federated Service names no longer resolve.')],
  ['forward', loss('The names that it forwarded no longer reach that upstream.')],
  ['forward.failover', loss('Such an answer is final, and the other upstreams are not asked.')],
  ['forward.next', loss('Such an answer is final, and the next forward is not asked.')],
  ['k8s_external', loss('The external names of Services no longer resolve.')],
  ['kubernetes.namespace_labels', loss('The Services of every namespace resolve.')],
  ['prometheus.tls', loss('Metrics are served to anyone, without TLS.')],
  ['ready', harmless('A readinessProbe on /ready must move to /health first.')],
  ['rewrite', loss('Queries and answers are no longer rewritten in this way.')],
  ['transfer', loss('Its zones can no longer be transferred.')],
  ['tsig', loss('Requests are served without a signature.')],
]);

/** Plugins that passed over what they did not know, until a release made that an error. */
const ONCE_LENIENT = ['any', 'auto', 'chaos', 'local'];

export function optionSpec(plugin: string, option: string): OptionSpec | undefined {
  const spec = PLUGINS.get(plugin);
  return spec && findOption(spec, option)?.spec;
}

function onlyTunes(plugin: string, option: string | undefined, release: Release): boolean {
  const spec = PLUGINS.get(plugin);
  const effect = spec && option !== undefined ? effectOfOption(spec, option, release) : spec?.effect;
  return effect === 'none' || effect === 'tuning';
}

export function consequenceOf(plugin: string, option: string | undefined, release: Release): Consequence {
  const name = option === undefined ? plugin : `${plugin}.${option}`;
  const spec = option === undefined ? undefined : optionSpec(plugin, option);
  if (spec?.obsoleteFrom !== undefined && release.atLeast(spec.obsoleteFrom)) return OBSOLETE;
  if (option !== undefined && spec === undefined && ONCE_LENIENT.includes(plugin)) return UNREAD;
  return KNOWN.get(name) ?? (onlyTunes(plugin, option, release) ? TUNING : UNKNOWN);
}
