// Every job of the running guard that reads a Corefile. Each takes and gives data, so another thread can do it.
import type { Change, ClusterView } from '../kube/change.js';
import type { ObjectId } from '../kube/types.js';
import { type Observations, servesClusterNames } from '../model/observations.js';
import { isServer } from '../model/server.js';
import { servicePathOf } from '../model/path/service-path.js';
import { worldOf } from '../model/world.js';
import type { Settings } from '../settings/schema.js';
import { clusterDomains } from './answers/service-names.js';
import { type Filled, fillDefaults } from './defaulting/fill.js';
import {
  judgeChange,
  observedFindings,
  standingFindings,
  standingState,
  type StandingState,
} from './evaluate.js';
import type { Finding, Judgement } from './finding.js';

interface EngineJobs {
  evaluate: { input: Change; output: Judgement };
  fill: { input: Change; output: Omit<Filled, 'change'> };
  state: { input: { cluster: ClusterView }; output: StandingState };
  audit: {
    input: { cluster: ClusterView; observed: (Observations & { readonly id: ObjectId }) | undefined };
    output: Finding[];
  };
  /** The cluster domain behind a DNS Service. Undefined if its servers are not meant for the cluster's names. */
  domain: {
    input: { cluster: ClusterView; service: ObjectId };
    output: { readonly domain: string; readonly hasCorefile: boolean } | undefined;
  };
}

export type JobName = keyof EngineJobs;
export type JobInput<Name extends JobName = JobName> = EngineJobs[Name]['input'];
export type JobOutput<Name extends JobName = JobName> = EngineJobs[Name]['output'];

const JOBS: { [Name in JobName]: (input: JobInput<Name>, settings: Settings) => JobOutput<Name> } = {
  evaluate: judgeChange,
  fill(change, settings) {
    const { defaults, isSettled } = fillDefaults(change, settings);
    return { defaults, isSettled };
  },
  state: ({ cluster }, settings) => standingState(cluster, settings),
  audit({ cluster, observed }, settings) {
    const world = worldOf(settings, cluster);
    const seen = observed
      ? observedFindings({ ...servicePathOf(observed.id, world), ...observed }, world)
      : [];
    return [...seen, ...standingFindings(cluster, settings)];
  },
  domain({ cluster, service }, settings) {
    const world = worldOf(settings, cluster);
    const path = servicePathOf(service, world);
    if (!servesClusterNames(path)) return undefined;
    const servers = path.backends.map(({ pod }) => pod).filter(isServer);
    return { domain: clusterDomains(world, servers)[0], hasCorefile: servers.length > 0 };
  },
};

/** A result that costs little comes at once, and not as a promise. */
export type Soon<Result> = Result | Promise<Result>;

export const whenDone = <Result, Next>(
  result: Soon<Result>,
  next: (result: Result) => Soon<Next>,
): Soon<Next> => (result instanceof Promise ? result.then(next) : next(result));

export type Engine = <Name extends JobName>(
  name: Name,
  input: JobInput<Name>,
  settings: Settings,
) => Soon<JobOutput<Name>>;

/** The engine that does every job in the caller's thread. */
export const runJob = <Name extends JobName>(
  name: Name,
  input: JobInput<Name>,
  settings: Settings,
): JobOutput<Name> => JOBS[name](input, settings);
