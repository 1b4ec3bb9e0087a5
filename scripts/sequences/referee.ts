// The invariants. It follows a sequence, knows the last working state, and says when a promise is broken.
import type { Reply } from './client.js';
import { agreeOn, brokenRules, type Kind, KINDS, OFF_SERIES, partOf, type Setup } from './pool.js';
import { deniedRules, type StoredObjects } from './product.js';

type Invariant =
  /** A working cluster became one that the rules deny, without break-glass. */
  | 'broken cluster'
  /** A write that restores the last working state, a deletion or a break-glass did not get in. */
  | 'blocked repair'
  /** A write from one working state to another was denied, or failed although the API server was well. */
  | 'false denial'
  /** The second half of a forced replace was denied without a word that DNS is down. */
  | 'silent outage'
  /** The table and the guard's engine differ on whether a state works. */
  | 'judges disagree';

export class Violation extends Error {
  /** Failures are counted by this. */
  readonly breach: string;

  constructor(invariant: Invariant, message: string, rule?: string) {
    super(message);
    this.breach = rule === undefined ? invariant : `${invariant} (${rule})`;
  }
}

export interface ClusterState {
  readonly setup: Setup;
  readonly stored: StoredObjects;
}

export interface Attempt {
  readonly verb: 'write' | 'delete' | 'break glass' | 'undo';
  readonly kind: Kind;
  /** Only the part about `kind` counts. */
  readonly setup: Setup;
}

/** What the guard owes a request. Under `no denial` it may still answer with an error while the API server fails. */
export type Due = 'admission' | 'no denial' | 'nothing';

const isWhole = ({ stored }: ClusterState): boolean => KINDS.every((kind) => stored.has(kind));
const copyOf = ({ setup, stored }: ClusterState): ClusterState => ({ setup, stored: new Map(stored) });

export class Referee {
  readonly #cluster: ClusterState;
  #working: ClusterState;
  #earlier: Setup | undefined;
  #isGlassBroken = false;
  #mayBeOffSeries = false;

  /** Takes the live state, which it reads again after each write. */
  constructor(cluster: ClusterState) {
    this.#cluster = cluster;
    this.#working = copyOf(cluster);
  }

  get lastWorking(): Setup {
    return this.#working.setup;
  }

  /** The working state before the last one. */
  get earlierWorking(): Setup | undefined {
    return this.#earlier;
  }

  isRestored(kind: Kind): boolean {
    return this.#cluster.stored.has(kind) && agreeOn(kind, this.#cluster.setup, this.lastWorking);
  }

  /** For requests that are about to be sent at the same moment. */
  dueTo(attempts: readonly Attempt[], isApiWell: boolean): Due {
    if (this.#restores(attempts)) return 'admission';
    // The rig lacks the chart's match conditions, which check the verb when the guard cannot.
    if (isApiWell && attempts.every(({ verb }) => verb === 'break glass')) return 'admission';
    if (isApiWell && this.#bringsBackServer(attempts)) return 'admission';
    if (attempts.every(({ verb }) => verb === 'delete')) return 'no denial';
    const subsets = [attempts, ...attempts.map((attempt) => [attempt])];
    return KINDS.every((kind) => this.isRestored(kind)) && subsets.every((subset) => this.#isSafe(subset))
      ? 'no denial'
      : 'nothing';
  }

  checkReply({ verb, kind }: Attempt, { result }: Reply, due: Due, isApiWell: boolean): void {
    if (result === 'admitted') {
      this.#isGlassBroken ||= verb === 'break glass';
      this.#mayBeOffSeries ||= verb === 'undo';
    } else if (due === 'admission' || (verb === 'delete' && result === 'denied')) {
      throw new Violation('blocked repair', `The last request for the ${kind} had to get in.`);
    } else if (result === 'denied' ? due === 'no denial' : isApiWell) {
      throw new Violation(
        'false denial',
        `The guard had no reason to refuse the last request for the ${kind}.`,
      );
    }
  }

  /** DNS is down without a Deployment, so one of any series may be created. */
  checkCreation({ kind }: Attempt, { result, message }: Reply, isApiWell: boolean): void {
    if (kind !== 'Deployment') return;
    this.#mayBeOffSeries ||= result === 'admitted';
    if (result === 'denied' && isApiWell && !/DNS is down.*coredns-guard restore/.test(message))
      throw new Violation('silent outage', 'The denial does not name the way back.');
  }

  /** Judges the cluster, if all of its objects are there. */
  checkState(): void {
    if (!isWhole(this.#cluster)) return;
    const byTable = this.#brokenIn(this.#cluster.setup, this.#mayBeOffSeries);
    const byProduct = deniedRules(this.#working.stored, this.#cluster.stored).filter(
      (rule) => rule !== 'version-match' || !this.#mayBeOffSeries,
    );
    const verdicts = `The table denies [${byTable.join()}], the guard's engine [${byProduct.join()}].`;
    if ((byTable.length === 0) !== (byProduct.length === 0)) throw new Violation('judges disagree', verdicts);
    if (byTable.length > 0) {
      if (this.#isGlassBroken) return;
      throw new Violation('broken cluster', verdicts, byTable[0]);
    }
    if (!KINDS.every((kind) => this.isRestored(kind))) this.#earlier = this.lastWorking;
    this.#working = copyOf(this.#cluster);
    this.#isGlassBroken = this.#mayBeOffSeries = false;
  }

  /** Whether afterwards every object that exists is as it was in the last working state. */
  #restores(attempts: readonly Attempt[]): boolean {
    return KINDS.every((kind) => {
      const attempt = attempts.find((each) => each.kind === kind);
      if (attempt === undefined) return !this.#cluster.stored.has(kind) || this.isRestored(kind);
      return attempt.verb !== 'delete' && agreeOn(kind, attempt.setup, this.lastWorking);
    });
  }

  /** Whether it creates the only object that is missing, in a form that works beside the others. */
  #bringsBackServer([attempt, ...others]: readonly Attempt[]): boolean {
    const { stored, setup } = this.#cluster;
    if (attempt?.kind !== 'Deployment' || others.length > 0) return false;
    const after = { ...setup, ...partOf(attempt.kind, attempt.setup) };
    return (
      KINDS.every((kind) => stored.has(kind) !== (kind === attempt.kind)) &&
      this.#brokenIn(after, true).length === 0
    );
  }

  #isSafe(attempts: readonly Attempt[]): boolean {
    const after = attempts.reduce(
      (sum, { kind, setup }) => ({ ...sum, ...partOf(kind, setup) }),
      this.lastWorking,
    );
    return (
      this.#brokenIn(
        after,
        attempts.some(({ verb }) => verb === 'undo'),
      ).length === 0
    );
  }

  /** A version that already ran is inherited, and `kubectl rollout undo` may return to one. */
  #brokenIn(setup: Setup, isUndo: boolean): string[] {
    return brokenRules(setup, { mayBeOffSeries: isUndo || this.lastWorking.image === OFF_SERIES });
  }
}
