// Only a real question shows that DNS answers, and only something inside the cluster can ask it.
import { DNS_PORT } from '../dns/answer.js';
import { parseIP } from '../go/net.js';
import { networkOf } from '../model/network.js';
import type { QueryResult } from '../model/observations.js';
import type { ServicePath } from '../model/path/service-path.js';
import type { World } from '../model/world.js';
import { API_SERVICE, serviceName } from '../policy/answers/service-names.js';
import { type Engine, runJob } from '../policy/engine.js';
import type { DnsQuestion, DnsReply } from './dns-query.js';

export interface Testimony {
  /** The result of a real query, or why there is none. */
  readonly query: QueryResult | string;
  readonly sawServiceDeleted?: boolean;
}

export type Witness = (path: ServicePath, world: World) => Promise<Testimony>;

export const NO_QUERY: Witness = () => Promise.resolve({ query: 'the guard runs without --dns-query.' });

export const ownQuery =
  (ask: (question: DnsQuestion) => Promise<DnsReply>, engine: Engine = runJob): Witness =>
  async (path, world) => {
    const address = path.service?.clusterIPs.find((text) => parseIP(text) !== undefined);
    if (address === undefined) return { query: 'there is no Service address to ask.' };
    const { kubernetes, objects, unread, settings } = world;
    const served = await engine(
      'domain',
      { cluster: { kubernetes, objects, unread }, service: path.id },
      settings,
    );
    if (served === undefined) return { query: "this server is not meant for the cluster's names." };

    const { name } = serviceName(API_SERVICE, served.domain);
    const reply = await ask({ address, port: DNS_PORT, name });
    const isDomainGuessed = networkOf(world).domain === undefined && !served.hasCorefile;
    if (reply === 'NXDOMAIN' && isDomainGuessed)
      return {
        query: `${name} does not exist, but the cluster may have another domain. Set dns.clusterDomain.`,
      };
    const detail = `The guard asked ${address} for ${name.slice(0, -1)} and got ${reply}.`;
    return { query: { isAnswered: reply === 'an address', detail } };
  };
