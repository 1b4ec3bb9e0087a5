import { setTimeout as sleep } from 'node:timers/promises';
import { type ReadFailurePolicy, RKE2_JOB_USER } from '../cluster/helm-chart.js';
import { type KeptStates, RESTORE_FIELD_MANAGER } from '../cluster/kept-states.js';
import type { ClusterReader } from '../cluster/reader.js';
import { localRecord, type RecordStore } from '../cluster/record.js';
import { type Change, type ClusterView, storedObject, type Write } from '../kube/change.js';
import { isControlPlaneKind } from '../kube/control-plane-fields.js';
import { valueAt } from '../kube/fields.js';
import { fingerprint } from '../kube/fingerprint.js';
import { isSurroundingKind, isWorkload, isWorkloadKind } from '../kube/kinds/index.js';
import type { ObjectId } from '../kube/types.js';
import { mayBeDnsService } from '../model/path/dns-service.js';
import { mayServeDns, type Scope, scopeFor } from '../model/scope.js';
import { hasEmptyTag } from '../policy/defaulting/workload.js';
import { runJob, type Soon, whenDone } from '../policy/engine.js';
import { isDenial, type Judgement } from '../policy/finding.js';
import type { Settings } from '../settings/schema.js';
import type { Call, QueueingEngine } from './call.js';
import { ChangeJudge, type ChangeRequest, type ReviewTerms, Undecided } from './changes.js';
import { Deadline } from './deadline.js';
import { breakGlassOutcome, breakGlassReason, isExempt } from './exemptions.js';
import { isGuarded, mayBeGuarded } from './filter.js';
import { HistoryKeeper } from './history.js';
import { ResyncCache, unchangedParts } from './resync-cache.js';
import { oldObjectOf, type Review, writeOf } from './review.js';
import { ALLOWED, EXEMPT, IGNORED, judged, patched, type Verdict } from './verdict.js';

/** Nothing can be judged yet. It is answered with an HTTP error, so that `failurePolicy` decides. */
export class NotReady extends Error {}

// The failure policies of RKE2's HelmChart under which a failed upgrade leaves the release installed.
const KEEPS_THE_RELEASE = new Set<string | undefined>(['abort', 'retry']);
// A watch delivers a write within a few milliseconds of its storage.
const WATCH_LAG_MS = 50;

const isFilled = (kind: string): boolean => isWorkloadKind(kind) || isControlPlaneKind(kind);

const termsOf = ({ dryRun }: Review, call: Call, readMs = call.readMs): ReviewTerms => ({
  call,
  deadline: new Deadline(readMs),
  isTrial: dryRun || call.caller === 'without-proof',
  uninstallsIfDenied: false,
});

/** What the guard needs of the cluster besides its view. Without them, it stands alone. */
export interface GuardLinks {
  readonly record?: RecordStore;
  readonly readFailurePolicy?: ReadFailurePolicy;
  readonly keptStates?: Pick<KeptStates, 'isKept'>;
}

/** Decides reviews. An answer that needs no API call and no large Corefile is returned at once, not as a promise. */
export class Guard {
  readonly #settings: Settings;
  readonly #cluster: ClusterReader;
  readonly #record: RecordStore;
  readonly #links: GuardLinks;
  readonly #engine: QueueingEngine;
  readonly #history: HistoryKeeper;
  readonly #changes: ChangeJudge;
  readonly #resyncs = new ResyncCache();
  #scoped: { readonly view: ClusterView; readonly scope: Scope } | undefined;

  constructor(
    settings: Settings,
    cluster: ClusterReader,
    links: GuardLinks = {},
    engine: QueueingEngine = runJob,
  ) {
    const { record = localRecord() } = links;
    this.#settings = settings;
    this.#cluster = cluster;
    this.#record = record;
    this.#links = links;
    this.#engine = engine;
    this.#history = new HistoryKeeper(settings, record, engine);
    this.#changes = new ChangeJudge({ settings, cluster, record, history: this.#history, engine });
  }

  /** Notes what has happened without a review, and what has not happened after one. Call it now and then. */
  async keepUp(readMs: number): Promise<void> {
    const view = this.#cluster.snapshot();
    if (view === undefined) return;
    await this.#history.observe(view);
    await this.#history.saveDeletions(new Deadline(readMs));
    if (!this.#history.hasUnstored(view)) return;
    const seen = this.#record.current;
    const live = await this.#cluster.readFresh({ deadlineMs: readMs });
    if (live.view && live.failure === undefined)
      await this.#history.forgetUnstored(seen, live.view, new Deadline(readMs));
  }

  /** Leaves what it has seen to its successor. */
  saveHistory(readMs: number): Promise<void> {
    return this.#history.saveAll(new Deadline(readMs));
  }

  validate(review: Review, call: Call): Soon<Verdict> {
    const { view, scope } = this.#current();
    if (!mayBeGuarded(review, view, scope)) return IGNORED;
    if (isExempt(review.user, this.#settings)) return EXEMPT;
    if (review.subResource === 'scale') return this.#judgeScale(review, call);
    const parts = review.operation === 'DELETE' ? undefined : unchangedParts(review);
    if (parts) return this.#resyncs.find(review.id, parts, view) ?? this.#judgeResync(review, parts, call);
    return review.user.name === RKE2_JOB_USER
      ? this.#judgeHelmJob(review, call)
      : this.#judge(review, termsOf(review, call));
  }

  mutate(review: Review, call: Call): Soon<Verdict> {
    const { view, scope } = this.#current();
    if (!mayBeGuarded(review, view, scope)) return IGNORED;
    if (isExempt(review.user, this.#settings)) return EXEMPT;
    if (review.subResource !== undefined) return IGNORED;
    if (review.operation === 'DELETE' || !isFilled(review.id.kind) || this.#settings.mode === 'audit')
      return ALLOWED;

    const write = writeOf(review, view);
    if (!isGuarded(write, view, scope)) return IGNORED;
    if (isWorkload(write.object) && !hasEmptyTag(write.object)) return ALLOWED;
    const fillIn = (cluster: ClusterView) =>
      this.#engine('fill', { writes: [write], cluster }, this.#settings, { call });
    return whenDone(fillIn(view), ({ defaults, isSettled }) => {
      // Without an old object, the running tag came from the snapshot, which may be behind.
      if (isSettled && write.old !== undefined) return patched(defaults, []);
      const request = { ...termsOf(review, call), write, known: view };
      return this.#unlessGlassBreaks(review, request, async () => {
        const { view: cluster, notices } = await this.#changes.read(request, { accessOf: [] });
        return patched((await fillIn(cluster)).defaults, notices);
      });
    });
  }

  #current(): { view: ClusterView; scope: Scope } {
    const view = this.#cluster.snapshot();
    if (view === undefined) throw new NotReady("the cluster's version is not known yet");
    if (this.#scoped?.view !== view)
      this.#scoped = { view, scope: scopeFor(this.#settings, view.kubernetes) };
    return this.#scoped;
  }

  #evaluate(change: Change, call: Call): Soon<Judgement> {
    return this.#engine('evaluate', change, this.#settings, { call });
  }

  #judgeResync(review: Review, parts: readonly unknown[], call: Call): Soon<Verdict> {
    const { view, scope } = this.#current();
    const write = writeOf(review, view);
    if (!isGuarded(write, view, scope)) return IGNORED;
    return whenDone(this.#evaluate({ writes: [write], cluster: view }, call), (judgement) => {
      const verdict = judged(judgement, [], this.#settings);
      // What one caller has said must never deny another's write.
      if (verdict.decision !== 'denied' && call.caller !== 'without-proof')
        this.#resyncs.keep({ id: review.id, parts, view, verdict });
      return verdict;
    });
  }

  /** Autoscalers write often and show no warnings, so this reads nothing and omits faults that were there. */
  #judgeScale({ id, object: scale }: Review, call: Call): Soon<Verdict> {
    const { view } = this.#current();
    const old = view.objects.find(id);
    // The API server leaves out a count of zero.
    const replicas = valueAt(scale, ['spec', 'replicas']) ?? 0;
    if (!isWorkload(old) || typeof replicas !== 'number') return IGNORED;
    const write: Write = { object: { ...old, replicas }, old, origin: 'api' };
    return whenDone(this.#evaluate({ writes: [write], cluster: view }, call), (all) => {
      const findings = all.findings.filter(({ introduced }) => introduced);
      return findings.length === 0 ? IGNORED : judged({ findings }, [], this.#settings);
    });
  }

  /** After an error too, RKE2's Helm job may uninstall CoreDNS, which is worse than any write. */
  async #judgeHelmJob(review: Review, call: Call): Promise<Verdict> {
    const uninstallsIfDenied = !KEEPS_THE_RELEASE.has(await this.#links.readFailurePolicy?.(call.readMs / 4));
    try {
      return await this.#judge(review, { ...termsOf(review, call, call.readMs * 0.85), uninstallsIfDenied });
    } catch (error) {
      if (error instanceof Undecided) return judged({ findings: [] }, [error.message], this.#settings);
      throw error;
    }
  }

  #judge(review: Review, terms: ReviewTerms): Soon<Verdict> {
    if (review.operation === 'DELETE') return this.#judgeDeletion(review, terms);
    const { view, scope } = this.#current();
    const write = writeOf(review, view);
    if (!isGuarded(write, view, scope)) return IGNORED;
    const request = { ...terms, write, known: view };
    return this.#unlessGlassBreaks(review, request, () => this.#judgeWrite(review, request));
  }

  async #judgeWrite({ fieldManager }: Review, request: ChangeRequest): Promise<Verdict> {
    const { write, known, call, deadline } = request;
    const writes = [write];
    if (isSurroundingKind(write.object.kind))
      return judged(
        await this.#evaluateAround(write.object, (cluster) => ({ writes, cluster }), request),
        [],
        this.#settings,
      );
    const restoresKeptState =
      fieldManager === RESTORE_FIELD_MANAGER &&
      (await this.#links.keptStates?.isKept(write.object, deadline.callMs));
    if (!restoresKeptState) return this.#changes.judge(request);
    const change = { writes, cluster: known, restoresKeptState };
    return judged(
      await this.#engine('evaluate', change, this.#settings, { call, isRepair: true }),
      [],
      this.#settings,
    );
  }

  /** Any namespace may write the cluster around CoreDNS, so that is judged by the cache, with no turn in the record. */
  async #evaluateAround(
    around: ObjectId,
    changeIn: (view: ClusterView) => Change,
    { call, deadline }: ReviewTerms,
  ): Promise<Judgement> {
    const evaluate = async (known: ClusterView) => {
      const { view = known } = await this.#cluster.readFresh({ deadlineMs: deadline.callMs, around });
      return this.#evaluate(changeIn(view), call);
    };
    const { view } = this.#current();
    const judgement = await evaluate(view);
    if (!judgement.findings.some(({ introduced }) => introduced)) return judgement;
    // The object before it in the same file may be what makes it right.
    await sleep(WATCH_LAG_MS);
    const later = this.#current().view;
    return later === view || deadline.isOver ? judgement : evaluate(later);
  }

  async #judgeDeletion(review: Review, terms: ReviewTerms): Promise<Verdict> {
    const { id, user } = review;
    const { call, deadline, uninstallsIfDenied } = terms;
    const { view: known, scope } = this.#current();
    if (isControlPlaneKind(id.kind)) return IGNORED;
    const old = oldObjectOf(review);
    if (isWorkload(old) && !mayServeDns(old, scope)) return IGNORED;
    if (old?.kind === 'Service' && !mayBeDnsService(old, scope)) return IGNORED;
    const changeIn = (view: ClusterView): Change => ({
      writes: [],
      deletes: [id],
      deletedBy: user.name,
      uninstallsIfDenied,
      cluster: { ...view, objects: view.objects.with(old ? [old] : []) },
    });
    const readLive = async () =>
      (await this.#cluster.readFresh({ deadlineMs: deadline.callMs })).view ?? known;
    const isAround = isSurroundingKind(id.kind);
    const judgement = await (isAround
      ? this.#evaluateAround(id, changeIn, terms)
      : this.#evaluate(changeIn(await readLive()), call));
    // A deletion cannot set the annotation, so here one that is already on the object counts.
    const reason = old && judgement.findings.some(isDenial) ? breakGlassReason(old, undefined) : undefined;
    const outcome = reason === undefined ? undefined : await this.#breakGlass(review, reason, terms);
    const verdict = typeof outcome === 'object' ? outcome : judged(judgement, [], this.#settings);
    if (verdict.decision !== 'denied' && !terms.isTrial && !isAround)
      await this.#noteDeletion(review, deadline);
    return verdict;
  }

  /** The CREATE of a forced replace follows at once, and may go to another replica. */
  async #noteDeletion({ id }: Review, deadline: Deadline): Promise<void> {
    await this.#history.observe(this.#current().view);
    this.#history.noteDeletion(id);
    await this.#history.saveDeletions(deadline);
  }

  /** Break-glass waits for no read of the cluster and for no other write. */
  async #unlessGlassBreaks(
    review: Review,
    request: ChangeRequest,
    judge: () => Promise<Verdict>,
  ): Promise<Verdict> {
    const { write, known, deadline } = request;
    const observed = this.#history.observe(known);
    const reason = breakGlassReason(write.object, storedObject(write, known));
    if (reason === undefined) return judge();
    const [outcome] = await Promise.all([
      this.#breakGlass(review, reason, request),
      write.old ?? Promise.all([observed, this.#record.refresh(deadline.callMs)]),
    ]);
    const isCarriedOver =
      write.old === undefined && this.#history.deletionOf(write.object)?.breakGlass === fingerprint(reason);
    if (isCarriedOver) return judge();
    if (typeof outcome !== 'string') return outcome;
    const verdict = await judge().catch((error: unknown) => {
      throw error instanceof Undecided ? new Undecided(`${outcome} ${error.message}`) : error;
    });
    const decision = verdict.decision === 'allowed' ? 'warned' : verdict.decision;
    return { ...verdict, decision, notices: [outcome, ...verdict.notices] };
  }

  async #breakGlass(
    { user }: Review,
    reason: string,
    { call, deadline }: ReviewTerms,
  ): Promise<Verdict | string> {
    if (!this.#settings.breakGlass) return breakGlassOutcome('switched-off', reason, user);
    const permission = call.holdsBreakGlass
      ? 'granted'
      : await this.#cluster.mayBreakGlass(user, deadline.callMs);
    return breakGlassOutcome(permission, reason, user);
  }
}
