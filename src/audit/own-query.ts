// Only a real question shows that DNS answers, and only something inside the cluster can ask the Service.
import { setTimeout as sleep } from 'node:timers/promises';
import { DNS_PORT } from '../dns/answer.js';
import { parseIP } from '../go/net.js';
import { networkOf } from '../model/network.js';
import type { FailedName, QueryResult } from '../model/observations.js';
import type { ServicePath } from '../model/path/service-path.js';
import type { World } from '../model/world.js';
import { API_SERVICE, serviceName } from '../policy/answers/service-names.js';
import type { Served } from '../policy/outage/served.js';
import { entryOf } from '../text/maps.js';
import {
  askAddress,
  askName,
  askOnce,
  type DnsQuestion,
  type DnsReply,
  type Exchange,
  hasRecords,
  isServed,
  NO_ANSWER,
  overUdp,
  replyText,
} from './dns-query.js';

const SERVICE_TIMEOUT_MS = 1000;
// As long as a pod's resolver waits (RES_TIMEOUT in glibc).
const UPSTREAM_TIMEOUT_MS = 5000;
// An audit waits no longer for a reply, so that a silent server does not hold up what the watches show.
const PATIENCE_MS = 300;
// Audits come each second during a rollout, and upstreams need not be asked as often.
const SERVICE_REUSE_MS = 900;
const UPSTREAM_REUSE_MS = 4000;

export interface QueryReport {
  /** The result of a real query, or why there is none. */
  readonly query: QueryResult | string;
  /** The query got no reply, and a policy explains that. */
  readonly isCutOff?: boolean;
  /** A newer query than this one is under way. */
  readonly isPending?: boolean;
  readonly failedNames?: readonly FailedName[] | undefined;
  readonly sawServiceDeleted?: boolean;
}

export type QuerySource = (path: ServicePath, served: Served, world: World) => Promise<QueryReport>;

export const NO_QUERY: QuerySource = () => Promise.resolve({ query: 'the guard runs without --dns-query.' });

/** One question that is asked again and again, with its last reply. */
class RepeatedQuestion {
  #reply: DnsReply | undefined;
  #repliedAt = -Infinity;
  #asking: Promise<void> | undefined;

  get isPending(): boolean {
    return this.#asking !== undefined;
  }

  /** `onNews` is called if another result comes after this call has given up on it. */
  async latest(ask: () => Promise<DnsReply | undefined>, reuseMs: number, onNews: () => void) {
    if (performance.now() - this.#repliedAt < reuseMs) return this.#reply;
    const began = performance.now();
    this.#asking ??= ask().then((reply) => {
      const isNews = reply?.rcode !== this.#reply?.rcode;
      [this.#reply, this.#repliedAt, this.#asking] = [reply, performance.now(), undefined];
      if (isNews && this.#repliedAt - began > PATIENCE_MS / 2) onNews();
    });
    await Promise.race([this.#asking, sleep(PATIENCE_MS, undefined, { ref: false })]);
    return this.#reply;
  }
}

/** Silence may be that of a pod that is being replaced, so it counts only right after the server has answered. */
async function askThrough(
  exchange: Exchange,
  question: DnsQuestion,
  askServer: () => Promise<DnsReply>,
): Promise<DnsReply | undefined> {
  const reply = await askName(exchange, question);
  if (reply !== NO_ANSWER) return reply;
  return hasRecords(await askServer()) ? askOnce(exchange, question) : undefined;
}

export interface OwnQueryParts {
  /** The policies that keep the guard's own pod from DNS. */
  readonly cutOffBy: (path: ServicePath, world: World) => Promise<readonly string[]>;
  readonly onNews: () => void;
  readonly exchangeWith?: (address: string, port: number, timeoutMs: number) => Exchange;
}

export function ownQuery({ cutOffBy, onNews, exchangeWith = overUdp }: OwnQueryParts): QuerySource {
  const questions = new Map<string, RepeatedQuestion>();
  const repeated = (...key: string[]) => entryOf(questions, key.join(' '), () => new RepeatedQuestion());

  async function failedNamesAt(
    address: string,
    { settings }: World,
    askServer: () => Promise<DnsReply>,
  ): Promise<FailedName[]> {
    const exchange = exchangeWith(address, DNS_PORT, UPSTREAM_TIMEOUT_MS);
    const failures = settings.dns.expect.map(async ({ name, type }) => {
      const ask = () => askThrough(exchange, { name, type }, askServer);
      const reply = await repeated(address, name, type).latest(ask, UPSTREAM_REUSE_MS, onNews);
      return reply === undefined || isServed(reply) ? [] : [{ name, type, reply: reply.rcode }];
    });
    return (await Promise.all(failures)).flat();
  }

  return async (path, { domain, corefiles }, world) => {
    const address = path.service?.clusterIPs.find((text) => parseIP(text) !== undefined);
    if (address === undefined) return { query: 'there is no Service address to ask.' };
    if (domain === undefined) return { query: "this server is not meant for the cluster's names." };

    const { name } = serviceName(API_SERVICE, domain);
    const ask = () => askAddress(exchangeWith(address, DNS_PORT, SERVICE_TIMEOUT_MS), name);
    const question = repeated(address, name);
    const reply = await question.latest(ask, SERVICE_REUSE_MS, onNews);
    const { isPending } = question;
    if (reply === undefined) return { query: 'the first one is under way.', isPending };
    if (reply.rcode === 'NXDOMAIN' && networkOf(world).domain === undefined && corefiles.size === 0)
      return {
        query: `${name} does not exist, but the cluster may have another domain. Set dns.clusterDomain.`,
      };

    const isAnswered = hasRecords(reply);
    const detail = `The guard asked ${address} for ${name.slice(0, -1)} and got ${isAnswered ? 'an address' : replyText(reply)}.`;
    if (isAnswered)
      return {
        query: { isAnswered, detail },
        isPending,
        failedNames: await failedNamesAt(address, world, ask),
      };
    const policies = reply === NO_ANSWER ? await cutOffBy(path, world) : [];
    if (policies.length === 0) return { query: { isAnswered, detail } };
    return {
      query: `the guard itself is cut off from DNS by ${policies.join(' and ')}. ${detail} Let its pods send UDP to the DNS pods.`,
      isCutOff: true,
    };
  };
}
