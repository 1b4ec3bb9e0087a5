import { randomBytes } from 'node:crypto';
import { constants } from 'node:os';
import { isServed, replyText } from '../../audit/dns-query.js';
import type { KubeApi } from '../../cluster/api.js';
import { dryRunNextPod } from '../../cluster/next-pod.js';
import { shown } from '../../dns/names.js';
import { corednsContainer } from '../../model/scope.js';
import { labelOf } from '../../policy/outage/fault.js';
import { abridged } from '../../text/abridged.js';
import { InputError } from '../../text/errors.js';
import { printable } from '../../text/printable.js';
import { capitalise } from '../../text/sentences.js';
import { type CommonOptions, READ_DEADLINE_MS } from '../environment.js';
import { EXIT, type ExitStatus } from '../exit.js';
import { print, printJson, warn } from '../output.js';
import { policyOmissions } from '../policy.js';
import { loopbackCaveat, NotAsked } from '../status/ask-pod.js';
import { givenPolicy, policyOf, withCluster } from '../status/cluster.js';
import { columns } from '../status/table.js';
import { row } from '../status/text.js';
import { changeIn, type ChangeOptions, type TriedChange } from './change.js';
import { type Trial, trialOf } from './objects.js';
import { type AskedQuestion, askTrial, triedServer } from './questions.js';
import { createTrial, removeTrial, requirePermissions } from './resources.js';
import { PodStart, type Stage, STAGES } from './start.js';

export interface TryOptions extends CommonOptions, ChangeOptions {
  readonly filename?: readonly string[];
  /** In seconds. */
  readonly timeout: number;
  readonly output: 'text' | 'json';
}

// For the questions, after the pod has become ready.
const EXTRA_LIFE_SECONDS = 120;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const REFUSALS = [400, 403, 422];

interface TrialFailure {
  readonly stage: Stage | 'answers';
  readonly cause: string;
  readonly log: readonly string[];
}

interface TrialResult {
  readonly failure: TrialFailure | undefined;
  readonly questions?: readonly AskedQuestion[];
}

/** One run, from the dry run to the last question. */
class TrialRun {
  readonly passed: Stage[] = [];
  readonly #api: KubeApi;
  readonly #change: TriedChange;
  readonly #trial: Trial;
  readonly #show: (...lines: string[]) => void;

  constructor(api: KubeApi, change: TriedChange, trial: Trial, show: (...lines: string[]) => void) {
    this.#api = api;
    this.#change = change;
    this.#trial = trial;
    this.#show = show;
  }

  async run(seconds: number, signal: AbortSignal): Promise<TrialResult> {
    const refusal = await this.#create(seconds + EXTRA_LIFE_SECONDS);
    if (refusal !== undefined) return { failure: { stage: 'admitted', cause: abridged(refusal), log: [] } };
    const start = new PodStart(
      this.#api,
      this.#trial,
      corednsContainer(this.#change.workload.pod)?.name ?? '',
    );
    const follow = (limit: number) => start.follow(limit, signal, (count) => this.#pass(count));
    const failure = await follow(seconds);
    if (failure) return { failure };
    const questions = await Promise.race([this.#ask(), rejectionAt(signal)]);
    // `loop` and a memory limit end a pod that was already ready.
    return { questions, failure: (await follow(0)) ?? (await this.#wrongAnswer(questions, start)) };
  }

  /** The real pod has labels and a priority class that the trial's must not, so a dry run judges those. */
  async #create(lifeSeconds: number): Promise<string | undefined> {
    const { workload, raw } = this.#change;
    const dryRun = await dryRunNextPod(this.#api, workload, READ_DEADLINE_MS, raw);
    if (dryRun.outcome === 'refused') return dryRun.reason;
    const created = await createTrial(this.#api, this.#change, this.#trial, lifeSeconds);
    if (created.ok) return undefined;
    if (REFUSALS.includes(created.status ?? 0)) return created.message ?? created.reason;
    throw new InputError(`cannot create the trial: ${created.reason}`);
  }

  #pass(count: number): void {
    for (const stage of STAGES.slice(this.passed.length, count)) {
      this.passed.push(stage);
      this.#show(row(capitalise(stage), 'yes'));
    }
  }

  #ask(): Promise<AskedQuestion[]> {
    return askTrial(this.#api, this.#change, this.#trial).catch((error: unknown) => {
      throw error instanceof NotAsked ? notAsked(error.message) : error;
    });
  }

  async #wrongAnswer(
    questions: readonly AskedQuestion[],
    start: PodStart,
  ): Promise<TrialFailure | undefined> {
    const failed = questions.find(({ hasFailed }) => hasFailed);
    if (failed === undefined) return undefined;
    const { name, origin, trial, now } = failed;
    const caveat = loopbackCaveat(triedServer(this.#change));
    if (
      caveat !== undefined &&
      (trial.rcode === 'no answer' || trial.rcode === 'REFUSED') &&
      !questions.some((each) => isServed(each.trial))
    )
      throw notAsked(caveat);
    const listed = origin === 'dns.expect' ? ', which dns.expect lists' : '';
    const same = now?.rcode === trial.rcode ? ', as the pod that serves now does' : '';
    return {
      stage: 'answers',
      cause: `it gave ${printable(replyText(trial))} for ${shown(name)}${listed}${same}`,
      log: await start.log(),
    };
  }
}

const notAsked = (reason: string) =>
  new InputError(`the pod became ready, but could not be asked: ${reason}.`);

const rejectionAt = (signal: AbortSignal) =>
  new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(new Error('interrupted'))));

function resultText({ failure, questions = [] }: TrialResult): string[] {
  const table = columns([
    ['QUESTION', 'FROM', 'NOW', 'WITH THE CHANGE'],
    ...questions.map(({ name, type, origin, now, trial }) => [
      `${type} ${shown(name)}`,
      origin,
      now ? replyText(now) : '-',
      replyText(trial),
    ]),
  ]);
  const answers = questions.length > 0 ? ['', ...table] : [];
  if (failure === undefined) return [...answers, '', 'The change serves.'];
  const { stage, cause, log } = failure;
  return [
    ...answers,
    row(capitalise(stage), `no: ${cause}.`),
    ...log.map((line) => row('Log', line)),
    '',
    'The change does not serve.',
  ];
}

const resultJson = (
  { failure, questions = [] }: TrialResult,
  passed: readonly Stage[],
  notices: readonly string[],
) => ({
  serves: failure === undefined,
  passed,
  failure: failure ?? null,
  questions: questions.map(({ hasFailed, now, ...rest }) => ({
    ...rest,
    now: now ?? null,
    failed: hasFailed,
  })),
  notices,
});

/** How the trial's pod differs from a real one, where that may have decided the result. */
function caveatsOf({ workload, after }: TriedChange, { failure, questions = [] }: TrialResult): string[] {
  const hasPolicies = after.objects
    .ofKind('NetworkPolicy')
    .some(({ namespace }) => namespace === workload.namespace);
  const lost = questions.filter(
    ({ origin, now, trial }) => !failure && origin === 'diff' && now && isServed(now) && !isServed(trial),
  );
  return [
    ...(workload.pod.hostNetwork
      ? ["The pod ran on the pod network, since on the node's it would have got real queries."]
      : []),
    ...(hasPolicies && (failure?.stage === 'ready' || failure?.stage === 'answers')
      ? ["The pod lacks CoreDNS's labels, so a NetworkPolicy may treat it otherwise."]
      : []),
    ...(failure?.stage === 'placed'
      ? ['The pod has no priority class, so it evicts no other pod, as a real one might.']
      : []),
    ...lost.map(
      ({ name, trial }) =>
        `${shown(name)} gets ${trial.rcode} with the change. If such names must resolve, list one in dns.expect.`,
    ),
  ];
}

/** A first signal ends the work, so that the caller can clean up. The process then exits as a shell expects. */
async function untilSignal<Result>(
  work: (signal: AbortSignal) => Promise<Result>,
  cleanUp: () => Promise<void>,
): Promise<Result> {
  const interruption = new AbortController();
  const stop = (name: NodeJS.Signals) => interruption.abort(name);
  for (const name of SIGNALS) process.on(name, stop);
  try {
    return await work(interruption.signal);
  } finally {
    const { aborted } = interruption.signal;
    if (aborted) process.stderr.write('Interrupted. Removing the trial.\n');
    await cleanUp();
    for (const name of SIGNALS) process.off(name, stop);
    if (aborted) process.exit(128 + constants.signals[interruption.signal.reason as NodeJS.Signals]);
  }
}

export function tryChange(paths: readonly string[], options: TryOptions): Promise<ExitStatus> {
  if (paths.length === 0 && options.image === undefined)
    throw new InputError(
      'there is nothing to try. Give -f with a file, a folder or a Corefile, or give --image.',
    );
  const given = givenPolicy(options);
  return withCluster('try', options, async (cluster) => {
    const { api } = cluster;
    const policy = await policyOf(api, given, options);
    const change = await changeIn(paths, options, cluster, policy.settings);
    const trial = trialOf(change, randomBytes(4).toString('hex'));
    await requirePermissions(api, trial);

    const show = options.output === 'json' ? (line: string) => void process.stderr.write(`${line}\n`) : print;
    const image = printable(corednsContainer(change.workload.pod)?.image ?? '');
    show(`Trying ${labelOf(change.workload)} with ${image}, as pod ${trial.name}.`);
    const run = new TrialRun(api, change, trial, show);
    const result = await untilSignal(
      (signal) => run.run(options.timeout, signal),
      async () => {
        const left = await removeTrial(api, trial);
        if (left !== undefined) warn(left);
      },
    );
    const notices = [...policyOmissions(policy), ...change.notices, ...caveatsOf(change, result)];
    if (options.output === 'json') printJson(resultJson(result, run.passed, notices));
    else {
      notices.forEach(warn);
      print(...resultText(result));
    }
    return result.failure ? EXIT.denied : EXIT.fine;
  });
}
