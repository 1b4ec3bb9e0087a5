import { type ReadFailurePolicy, RKE2_JOB_USER } from '../cluster/helm-chart.js';
import type { ClusterReader } from '../cluster/reader.js';
import { localRecord, type RecordStore } from '../cluster/record.js';
import { type ClusterView, storedObject, type Write } from '../kube/change.js';
import { isControlPlaneKind } from '../kube/control-plane-fields.js';
import { decodeObject, isKnownKind } from '../kube/decode.js';
import { valueAt } from '../kube/fields.js';
import { fingerprint } from '../kube/fingerprint.js';
import { isWorkload, isWorkloadKind, type KubeObject } from '../kube/kinds/index.js';
import { mountedConfigMaps } from '../kube/pod-template.js';
import type { ObjectId } from '../kube/types.js';
import { mayServeDns, type Scope, scopeFor } from '../model/scope.js';
import { hasEmptyTag } from '../policy/defaulting/workload.js';
import { type Engine, runJob, type Soon, whenDone } from '../policy/engine.js';
import { isDenial } from '../policy/evaluate.js';
import type { Settings } from '../settings/schema.js';
import { ChangeJudge, type ChangeRequest, Undecided } from './changes.js';
import { Deadline } from './deadline.js';
import { breakGlassOutcome, breakGlassReason, isExempt } from './exemptions.js';
import { HistoryKeeper } from './history.js';
import { ResyncCache, unchangedParts } from './resync-cache.js';
import { MalformedReview, type Review } from './review.js';
import { ALLOWED, EXEMPT, IGNORED, judged, patched, type Verdict } from './verdict.js';

/** Nothing can be judged yet. It is answered with an HTTP error, so that `failurePolicy` decides. */
export class NotReady extends Error {}

type DeletionRequest = Pick<ChangeRequest, 'deadline' | 'uninstallsIfDenied'>;

// The failure policies of RKE2's HelmChart under which a failed upgrade leaves the release installed.
const KEEPS_THE_RELEASE = new Set<string | undefined>(['abort', 'retry']);

function decode(review: Review, field: 'object' | 'oldObject'): KubeObject {
  const decoded = decodeObject(review[field], review.id);
  if (!decoded.ok) throw new MalformedReview(`in request.${field}, ${decoded.fault}`);
  return decoded.object;
}

function writeOf(review: Review): Write {
  const old = review.oldObject === undefined ? undefined : decode(review, 'oldObject');
  return { object: decode(review, 'object'), old, origin: 'api', user: review.user.name };
}

function isGuarded(write: Write, view: ClusterView, scope: Scope): boolean {
  return !isWorkload(write.object) || scope.roleOf(write.object, storedObject(write, view)) !== undefined;
}

const isFilled = (kind: string): boolean => isWorkloadKind(kind) || isControlPlaneKind(kind);

const isMounted = ({ kind, namespace, name }: ObjectId, { objects }: ClusterView, scope: Scope): boolean =>
  kind === 'ConfigMap' &&
  objects
    .workloads()
    .some(
      (each) =>
        each.namespace === namespace &&
        mountedConfigMaps(each.pod).includes(name) &&
        scope.roleOf(each) !== undefined,
    );

/** What the guard needs of the cluster besides its view. Without them, it stands alone. */
export interface GuardLinks {
  readonly record?: RecordStore;
  readonly readFailurePolicy?: ReadFailurePolicy;
}

/** Decides reviews. An answer that needs no API call and no large Corefile is returned at once, not as a promise. */
export class Guard {
  readonly #settings: Settings;
  readonly #cluster: ClusterReader;
  readonly #record: RecordStore;
  readonly #readFailurePolicy: ReadFailurePolicy;
  readonly #engine: Engine;
  readonly #history: HistoryKeeper;
  readonly #changes: ChangeJudge;
  readonly #resyncs = new ResyncCache();
  #scoped: { readonly view: ClusterView; readonly scope: Scope } | undefined;

  constructor(settings: Settings, cluster: ClusterReader, links: GuardLinks = {}, engine: Engine = runJob) {
    const { record = localRecord(), readFailurePolicy = () => Promise.resolve(undefined) } = links;
    this.#settings = settings;
    this.#cluster = cluster;
    this.#record = record;
    this.#readFailurePolicy = readFailurePolicy;
    this.#engine = engine;
    this.#history = new HistoryKeeper(settings, record, engine);
    this.#changes = new ChangeJudge({ settings, cluster, record, history: this.#history, engine });
  }

  /** Notes what has happened without a review, such as an exempt user's deletion. Call it now and then. */
  async keepUp(deadlineMs: number): Promise<void> {
    const view = this.#cluster.snapshot();
    if (view !== undefined) await this.#history.observe(view);
    await this.#history.saveDeletions(new Deadline(deadlineMs));
  }

  validate(review: Review, deadlineMs: number): Verdict | Promise<Verdict> {
    return review.user.name === RKE2_JOB_USER
      ? this.#validateHelmJob(review, deadlineMs)
      : this.#validate(review, deadlineMs, false);
  }

  /** After an error too, RKE2's Helm job may uninstall CoreDNS, which is worse than any write. */
  async #validateHelmJob(review: Review, deadlineMs: number): Promise<Verdict> {
    const failurePolicy = await this.#readFailurePolicy(deadlineMs / 4);
    try {
      return await this.#validate(review, deadlineMs * 0.85, !KEEPS_THE_RELEASE.has(failurePolicy));
    } catch (error) {
      if (error instanceof Undecided) return judged({ findings: [] }, [error.message], this.#settings);
      throw error;
    }
  }

  #validate(review: Review, deadlineMs: number, uninstallsIfDenied: boolean): Verdict | Promise<Verdict> {
    const { view, scope } = this.#current();
    const passed = this.#passOver(review, view, scope);
    if (passed) return passed;
    if (review.operation === 'DELETE')
      return this.#judgeDeletion(review, view, { deadline: new Deadline(deadlineMs), uninstallsIfDenied });

    if (review.subResource === 'scale') return this.#judgeScale(review, view);

    const parts = unchangedParts(review);
    const known = parts && this.#resyncs.find(review.id, parts, view);
    if (known) return known;

    const write = writeOf(review);
    if (!isGuarded(write, view, scope)) return IGNORED;
    if (parts === undefined) {
      const request = {
        write,
        known: view,
        dryRun: review.dryRun,
        uninstallsIfDenied,
        deadline: new Deadline(deadlineMs),
      };
      return this.#unlessGlassBreaks(review, request, () => this.#changes.judge(request));
    }

    return whenDone(
      this.#engine('evaluate', { writes: [write], cluster: view }, this.#settings),
      (judgement) => {
        const verdict = judged(judgement, [], this.#settings);
        this.#resyncs.keep({ id: review.id, parts, view, verdict });
        return verdict;
      },
    );
  }

  mutate(review: Review, deadlineMs: number): Verdict | Promise<Verdict> {
    const { view, scope } = this.#current();
    const passed = this.#passOver(review, view, scope);
    if (passed) return passed;
    if (review.subResource !== undefined) return IGNORED;
    if (review.operation === 'DELETE' || !isFilled(review.id.kind) || this.#settings.mode === 'audit')
      return ALLOWED;

    const write = writeOf(review);
    if (!isGuarded(write, view, scope)) return IGNORED;
    if (isWorkload(write.object) && !hasEmptyTag(write.object)) return ALLOWED;
    const fillIn = (cluster: ClusterView) =>
      this.#engine('fill', { writes: [write], cluster }, this.#settings);
    return whenDone(fillIn(view), ({ defaults, isSettled }) => {
      // Without an old object, the running tag came from the snapshot, which may be behind.
      if (isSettled && write.old !== undefined) return patched(defaults, []);
      const request = { write, known: view, dryRun: review.dryRun, deadline: new Deadline(deadlineMs) };
      return this.#unlessGlassBreaks(review, request, async () => {
        const { view: cluster, notices } = await this.#changes.read(request, { accessOf: [] });
        return patched((await fillIn(cluster)).defaults, notices);
      });
    });
  }

  #current(): { view: ClusterView; scope: Scope } {
    const view = this.#cluster.snapshot();
    if (view === undefined) throw new NotReady("the cluster's version is not known yet");
    if (this.#scoped?.view !== view) {
      this.#scoped = {
        view,
        scope: scopeFor(this.#settings, view.kubernetes),
      };
    }
    return this.#scoped;
  }

  /** Repeats the webhook configuration's filter, since clusters before 1.28 have no match conditions. */
  #passOver(
    { id, group, operation, subResource, user }: Review,
    view: ClusterView,
    scope: Scope,
  ): Verdict | undefined {
    const isJudgedPart = subResource === undefined || (subResource === 'scale' && isWorkloadKind(id.kind));
    if (!isJudgedPart || operation === 'CONNECT' || !isKnownKind(group, id.kind)) return IGNORED;
    if (!scope.mayGuard(id) && !isMounted(id, view, scope)) return IGNORED;
    return isExempt(user, this.#settings) ? EXEMPT : undefined;
  }

  async #judgeDeletion(review: Review, known: ClusterView, request: DeletionRequest): Promise<Verdict> {
    const { id } = review;
    const { deadline } = request;
    if (isControlPlaneKind(id.kind)) return IGNORED;
    const old = review.oldObject === undefined ? undefined : decode(review, 'oldObject');
    if (isWorkload(old) && !mayServeDns(old, this.#current().scope)) return IGNORED;
    const { view = known } = await this.#cluster.readFresh({ deadlineMs: deadline.callMs });
    const verdict = await this.#verdictOnDeletion(review, old, view, request);
    if (verdict.decision !== 'denied' && !review.dryRun) {
      // The CREATE of a forced replace follows at once, and may go to another replica.
      await this.#history.observe(this.#current().view);
      this.#history.noteDeletion(id);
      await this.#history.saveDeletions(deadline);
    }
    return verdict;
  }

  async #verdictOnDeletion(
    review: Review,
    old: KubeObject | undefined,
    view: ClusterView,
    { deadline, uninstallsIfDenied }: DeletionRequest,
  ): Promise<Verdict> {
    const cluster = { ...view, objects: view.objects.with(old ? [old] : []) };
    const judgement = await this.#engine(
      'evaluate',
      { writes: [], deletes: [review.id], deletedBy: review.user.name, uninstallsIfDenied, cluster },
      this.#settings,
    );
    // A deletion cannot set the annotation, so here one that is already on the object counts.
    const reason = old && judgement.findings.some(isDenial) ? breakGlassReason(old, undefined) : undefined;
    const outcome = reason === undefined ? undefined : await this.#breakGlass(review, reason, deadline);
    return typeof outcome === 'object' ? outcome : judged(judgement, [], this.#settings);
  }

  /** Autoscalers write often and show no warnings, so this reads nothing and omits faults that were there. */
  #judgeScale({ id, object: scale }: Review, view: ClusterView): Soon<Verdict> {
    const old = view.objects.find(id);
    // The API server leaves out a count of zero.
    const replicas = valueAt(scale, ['spec', 'replicas']) ?? 0;
    if (!isWorkload(old) || typeof replicas !== 'number') return IGNORED;
    const write: Write = { object: { ...old, replicas }, old, origin: 'api' };
    return whenDone(this.#engine('evaluate', { writes: [write], cluster: view }, this.#settings), (all) => {
      const findings = all.findings.filter(({ introduced }) => introduced);
      return findings.length === 0 ? IGNORED : judged({ findings }, [], this.#settings);
    });
  }

  /** Break-glass waits for no read of the cluster and for no other write. */
  async #unlessGlassBreaks(
    review: Review,
    { write, known, deadline }: ChangeRequest,
    judge: () => Promise<Verdict>,
  ): Promise<Verdict> {
    const observed = this.#history.observe(known);
    const reason = breakGlassReason(write.object, storedObject(write, known));
    if (reason === undefined) return judge();
    const [outcome] = await Promise.all([
      this.#breakGlass(review, reason, deadline),
      write.old ?? Promise.all([observed, this.#record.refresh(deadline.callMs)]),
    ]);
    const isCarriedOver =
      write.old === undefined && this.#history.deletionOf(write.object)?.breakGlass === fingerprint(reason);
    if (isCarriedOver) return judge();
    if (typeof outcome !== 'string') return outcome;
    const verdict = await judge();
    const decision = verdict.decision === 'allowed' ? 'warned' : verdict.decision;
    return { ...verdict, decision, notices: [outcome, ...verdict.notices] };
  }

  async #breakGlass({ user }: Review, reason: string, { callMs }: Deadline): Promise<Verdict | string> {
    const { breakGlass } = this.#settings;
    const permission = breakGlass ? await this.#cluster.mayBreakGlass(user, callMs) : 'switched-off';
    return breakGlassOutcome(permission, reason, user);
  }
}
