// Every job of the running guard that reads a Corefile. Each takes and gives data, so another thread can do it.
import type { Change, ClusterView } from '../kube/change.js';
import type { ObjectId } from '../kube/types.js';
import type { Observations } from '../model/observations.js';
import { servicePathOf } from '../model/path/service-path.js';
import { worldOf } from '../model/world.js';
import type { Settings } from '../settings/schema.js';
import { type Filled, fillDefaults } from './defaulting/fill.js';
import {
  judgeChange,
  observedFindings,
  standingFindings,
  standingState,
  type StandingState,
} from './evaluate.js';
import type { Finding, Judgement } from './finding.js';
import { type Served, servedBy } from './outage/served.js';
import { type Recovery, recoveryOf } from './recovery.js';

interface EngineJobs {
  evaluate: { input: Change; output: Judgement };
  fill: { input: Change; output: Omit<Filled, 'change'> };
  state: { input: { cluster: ClusterView }; output: StandingState };
  audit: {
    input: { cluster: ClusterView; observed: (Observations & { readonly id: ObjectId }) | undefined };
    output: Finding[];
  };
  recovery: { input: { cluster: ClusterView; findings: readonly Finding[] }; output: Recovery };
  served: { input: { cluster: ClusterView; service: ObjectId }; output: Served };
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
  recovery: ({ cluster, findings }, settings) => recoveryOf(worldOf(settings, cluster), findings),
  served({ cluster, service }, settings) {
    const world = worldOf(settings, cluster);
    return servedBy(servicePathOf(service, world), world);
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
