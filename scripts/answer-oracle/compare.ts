// Puts the same questions to the answer model and to a real CoreDNS, and lists where they differ.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { analyseCorefile } from '../../src/corefile/analyse.js';
import { AddressSet } from '../../src/dns/address-set.js';
import { answer, fateOf, questionFor } from '../../src/dns/answer.js';
import type { Outcome, Question } from '../../src/dns/types.js';
import { ORACLE_VERSION, whyNoSandbox } from '../corefile-oracle/oracle.js';
import { COREFILE_PATH, podOf } from '../corefile-oracle/sample.js';
import { scratchFolder } from '../lab/cleanup.js';
import { controlPlanePrograms } from '../lab/control-plane.js';
import { mustRun } from '../lab/process.js';
import { whyUnavailable } from '../lab/programs.js';
import { CLIENT_NAMESPACE, POD_CLIENT, SERVICES, UPSTREAMS } from './addresses.js';
import { agrees, isFailure, type Scene } from './agreement.js';
import type { Query } from './client.js';
import { generateTrial, type Trial } from './generate.js';
import type { PairJob } from './pairs.js';
import { type Observation, observations, receiptFor, type Reply } from './reply.js';

export interface Run {
  readonly seed: number;
  /** Of Corefiles that start. The others are passed over. */
  readonly count: number;
  readonly parallel: number;
}

export interface Disagreement {
  readonly query: Query;
  readonly model: string;
  readonly real: Reply;
}

export interface Tally {
  corefiles: number;
  notStarted: number;
  /** How many questions had each outcome in the model. */
  readonly outcomes: Map<string, number>;
  readonly disputed: { readonly trial: Trial; readonly disagreements: readonly Disagreement[] }[];
}

const LAB = fileURLToPath(new URL('lab.ts', import.meta.url));
const MOCKS = new Set(UPSTREAMS.map(({ address, port }) => `${address}:${port}`));

/** Why the lab cannot run on this machine, if it cannot. */
export async function whyNoLab(): Promise<string | undefined> {
  if (process.getuid?.() !== 0) return 'linking network namespaces takes root';
  return whyNoSandbox() ?? (await whyUnavailable([`coredns@${ORACLE_VERSION}`, ...controlPlanePrograms()]));
}

export type Job = Run | { readonly pairs: readonly PairJob[]; readonly parallel: number };

export async function inLab(job: Job): Promise<unknown> {
  const folder = scratchFolder('answers');
  const file = join(folder.path, 'job.json');
  try {
    writeFileSync(file, JSON.stringify(job));
    await mustRun('unshare', ['--net', '--mount', process.execPath, '--import', 'tsx', LAB, file]);
    return JSON.parse(readFileSync(file, 'utf8'));
  } finally {
    await folder.remove();
  }
}

export const observe = async (run: Run): Promise<Observation[]> => observations.parse(await inLab(run));

const questionOf = ({ name, type, protocol, client, port }: Query): Question =>
  questionFor(name, {
    type,
    protocol,
    clients: AddressSet.only(client.split('.').map(Number)),
    destination: { ip: undefined, port, scheme: 'dns' },
  });

const sceneOf = ({ corefile, files = {} }: Trial, { client }: Query): Scene => ({
  services: SERVICES,
  text: [corefile, ...Object.values(files)].join('\n'),
  // The other client is no pod, so it is in no namespace.
  clientNamespace: client === POD_CLIENT ? CLIENT_NAMESPACE : '',
  isFrom: (upstream, { type, name }, reply) =>
    MOCKS.has(upstream) ? reply.receipt === receiptFor(upstream, type, name) : isFailure(reply),
});

/** CoreDNS retries an overlong name for seconds, which uses up the max_concurrent of the questions after it. */
const floodsServer = (outcome: Outcome): boolean => outcome.outcome === 'loops' && outcome.cycle.length === 0;

function judge(trial: Trial, replies: readonly Reply[], { outcomes }: Tally): Disagreement[] {
  const request = { path: COREFILE_PATH, text: trial.corefile, version: ORACLE_VERSION, extraPlugins: [] };
  const config = analyseCorefile(request, podOf(trial));
  let isFlooded = false;
  return trial.queries.flatMap((query, index) => {
    if (isFlooded) return [];
    const real = replies[index];
    if (real === undefined) throw new Error(`The lab did not ask for ${query.name}.`);
    const question = questionOf(query);
    const scene = sceneOf(trial, query);
    const { outcome, possibilities } = answer(config, question, { clientNamespace: scene.clientNamespace });
    outcomes.set(outcome, (outcomes.get(outcome) ?? 0) + 1);
    isFlooded = possibilities.some(floodsServer);
    const model = possibilities.map(fateOf).join(' or ');
    return agrees(config, question, real, scene) ? [] : [{ query, model, real }];
  });
}

export function compare(seed: number, seen: readonly Observation[]): Tally {
  const tally: Tally = { corefiles: 0, notStarted: 0, outcomes: new Map(), disputed: [] };
  for (const [index, observation] of seen.entries()) {
    tally['replies' in observation ? 'corefiles' : 'notStarted']++;
    if (!('replies' in observation)) continue;
    const trial = generateTrial(seed, index);
    const disagreements = judge(trial, observation.replies, tally);
    if (disagreements.length > 0) tally.disputed.push({ trial, disagreements });
  }
  return tally;
}

export const questionCount = ({ outcomes }: Tally): number =>
  [...outcomes.values()].reduce((sum, count) => sum + count, 0);

export const shareUnknown = (tally: Tally): number =>
  (tally.outcomes.get('unknown') ?? 0) / questionCount(tally);
