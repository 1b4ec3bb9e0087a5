// Source: plugin/kubernetes/{handler,parse,kubernetes}.go. No Service is read: what it would look up is answered.
import type { KubernetesConfig } from '../../corefile/config.js';
import { formatIP, parseIP } from '../../go/net.js';
import { quotedWord } from '../../text/printable.js';
import { isAddressName, isReverseZone, labelsBefore, shown, shownList } from '../names.js';
import type { Question } from '../types.js';
import { end, given, type Handler, note, type Outcomes, type Turn, zoneFor } from '../walk.js';
import { emptyReply, lookUp, type Miss, miss } from './look-up.js';

// _port._protocol.service.namespace.svc
const MAX_LABELS = 5;

const noSuchName = (clause: string): Miss => ({ clause, rcode: 'NXDOMAIN', cause: 'no-such-name' });

/** The names that it answers whatever the cluster holds. */
function isOwnName(labels: readonly string[], { type }: Question, { config }: Turn): boolean {
  const base = labels.join('.');
  if (type === 'TXT') return base === 'dns-version' || !config.release.atLeast('1.10.1');
  return type === 'SOA' || ['', 'svc', 'pod'].includes(base) || (base === 'ns.dns' && type !== 'PTR');
}

/** With `noendpoints` these releases have no index of endpoints, and panic when they read it (controller.go). */
const lacksEndpoints = ({ watchesEndpoints }: KubernetesConfig, { config }: Turn): boolean =>
  !watchesEndpoints && config.release.has({ since: '1.2.3', removedIn: '1.11.0' });

/** It finds its own Service by the endpoints that have its addresses. With `bind` it knows none (local.go). */
export const cannotFindItself = (config: KubernetesConfig, turn: Turn): boolean =>
  lacksEndpoints(config, turn) &&
  !(turn.config.release.atLeast('1.6.4') && turn.block.plugins.some(({ kind }) => kind === 'bind'));

export function failOnEndpoints(config: KubernetesConfig, question: Question, turn: Turn): Outcomes {
  note(
    turn,
    config,
    'kubernetes needs endpoints for it, and with noendpoints this release replies SERVFAIL.',
  );
  return end(config, question, { outcome: 'rcode', rcode: 'SERVFAIL', cause: 'configured' });
}

function hasOwnRecord(base: string, type: string, { config }: Turn): boolean {
  if (type === 'SOA') return base === '' || !config.release.atLeast('1.8.4');
  if (base === 'ns.dns') return type !== 'TXT';
  return type === (base === '' ? 'NS' : base === 'dns-version' && 'TXT');
}

function serveOwnName(config: KubernetesConfig, base: string, question: Question, turn: Turn): Outcomes {
  const { type } = question;
  if (base === 'ns.dns' && type !== 'TXT' && type !== 'SOA' && cannotFindItself(config, turn))
    return failOnEndpoints(config, question, turn);
  if (base === '' && type === 'NS' && cannotFindItself(config, turn)) {
    // By then it has put a malformed name in the question (plugin/backend_lookup.go).
    const reason = 'the failure is sent only if an earlier plugin, such as cache, has copied the question';
    return given({ about: 'plugin', reason, at: config.at }, [
      ...failOnEndpoints(config, question, turn),
      ...end(config, question, { outcome: 'dropped', cause: 'configured' }),
    ]);
  }
  if (!hasOwnRecord(base, type, turn))
    return emptyReply(config, question, turn, `has no ${type} record for ${shown(question.name)}`);
  note(turn, config, 'kubernetes answers it for its own zone.');
  return end(config, question, { outcome: 'answered' });
}

/** An address that is no Service's is looked for among the endpoints. */
function serveAddress(config: KubernetesConfig, question: Question, turn: Turn): Outcomes | undefined {
  const isAbsent = turn.surroundings.isAbsent?.(question.name) === true;
  if (isAbsent && lacksEndpoints(config, turn)) return failOnEndpoints(config, question, turn);
  if (isAbsent || config.zones.find((zone) => !isReverseZone(zone)) !== '.')
    return lookUp(config, question, turn, "the cluster's addresses");
  // It appends its first zone to the name that it finds, and "svc.." cannot be put in a reply (reverse.go).
  const reason = 'with the root as its first zone, kubernetes sends no reply for an address of the cluster';
  note(turn, config, `${reason}. For any other:`);
  const absent = { ...turn, surroundings: { ...turn.surroundings, isAbsent: () => true } };
  return given({ about: 'data', reason, at: config.at }, [
    ...end(config, question, { outcome: 'dropped', cause: 'bad-record' }),
    ...(serveAddress(config, question, absent) ?? turn.next(question)),
  ]);
}

function serveEndpointWithoutIndex(config: KubernetesConfig, question: Question, turn: Turn): Outcomes {
  const failed = failOnEndpoints(config, question, turn);
  const missed = miss(config, question, turn, noSuchName('may instead find no such Service'));
  const reason = "an endpoint's name fails only if its Service exists";
  return given({ about: 'data', reason, at: config.at }, [...failed, ...(missed ?? turn.next(question))]);
}

function formFault(
  config: KubernetesConfig,
  labels: readonly string[],
  zone: string,
  turn: Turn,
): Miss | undefined {
  const [kind, namespace = ''] = labels.toReversed();
  const isZonal = labels.includes('_zone') && turn.config.release.atLeast('1.14.7');
  if ((kind !== 'svc' && kind !== 'pod') || (labels.length > MAX_LABELS && !isZonal) || isReverseZone(zone))
    return noSuchName(`takes the name, which is not of the form SERVICE.NAMESPACE.svc.${shown(zone)}`);
  const isWildcard = (namespace === '*' || namespace === 'any') && !turn.config.release.atLeast('1.9.0');
  if (config.namespaces?.includes(namespace) === false && !isWildcard) {
    const clause = `serves only the namespaces ${shownList(config.namespaces, 'and')}, not ${quotedWord(namespace)}`;
    return { clause, rcode: 'NXDOMAIN', cause: 'hidden-namespace' };
  }
  return kind === 'pod' && config.pods === 'disabled' ? noSuchName('has pod names switched off') : undefined;
}

/** A namespace's own name has no records. For TXT, a name without records is taken not to exist. */
function serveNamespace(config: KubernetesConfig, question: Question, turn: Turn): Outcomes | undefined {
  if (question.type === 'TXT')
    return miss(config, question, turn, noSuchName(`finds no ${shown(question.name)}`));
  return lookUp(config, question, turn, "the cluster's namespaces, whose own names have no records");
}

/** With `pods insecure` the address is read from the name, as in 192-0-2-7.shop.pod. */
function servePod(
  config: KubernetesConfig,
  label: string,
  question: Question,
  turn: Turn,
): Outcomes | undefined {
  const ip = parseIP(label.replaceAll('-', /^\d+(-\d+){3}$/.test(label) ? '.' : ':'));
  if (ip === undefined && config.pods === 'insecure')
    return miss(config, question, turn, noSuchName(`finds no address in ${quotedWord(label)}`));
  return lookUp(
    config,
    question,
    turn,
    ip ? `the cluster, as the pod at ${formatIP(ip)}` : "the cluster's pods",
  );
}

export const kubernetes: Handler<KubernetesConfig> = (config, question, turn) => {
  const { name, type } = question;
  const zone = zoneFor(config.zones, name, turn);
  if (zone === undefined) {
    note(turn, config, `kubernetes passes it on: it serves ${shownList(config.zones, 'and')}.`);
    return undefined;
  }
  if (type === 'AXFR' || type === 'IXFR')
    return end(config, question, { outcome: 'unknown', reason: 'zone transfers are not modelled' });
  if (type === 'PTR' && isAddressName(name)) return serveAddress(config, question, turn);
  const labels = labelsBefore(zone, name);
  if (isOwnName(labels, question, turn)) return serveOwnName(config, labels.join('.'), question, turn);
  const fault = formFault(config, labels, zone, turn);
  if (fault) return miss(config, question, turn, fault);
  const [kind, namespace, service, ...rest] = labels.toReversed();
  if (service === undefined) return serveNamespace(config, question, turn);
  if (kind === 'pod') return servePod(config, service, question, turn);
  if (rest.length === 1 && lacksEndpoints(config, turn))
    return serveEndpointWithoutIndex(config, question, turn);
  // An endpoint's own name is not the Service's. A port's, for SRV, is.
  const isService = rest.length !== 1;
  return lookUp(config, question, turn, "the cluster's Services")?.map((outcome) =>
    outcome.outcome === 'answered' && isService
      ? { ...outcome, service: `${service}.${namespace ?? ''}` }
      : outcome,
  );
};
