// Judges the writes that change something: on a fresh read, and one at a time across all replicas.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterReader, FreshRead } from '../cluster/reader.js';
import type { RecordStore, SharedRecord } from '../cluster/record.js';
import type { Change, ClusterView, Write } from '../kube/change.js';
import { isControlPlane } from '../kube/kinds/index.js';
import { dependsOnCounterpart, isPaired } from '../policy/blame/counterparts.js';
import { isUrgentRepair } from '../policy/blame/history.js';
import type { Engine } from '../policy/engine.js';
import { isDenial } from '../policy/finding.js';
import { historyKey } from '../policy/subjects/rollback.js';
import type { Settings } from '../settings/schema.js';
import { printable } from '../text/printable.js';
import type { Deadline } from './deadline.js';
import type { HistoryKeeper } from './history.js';
import { movesImage, needsFullRead, PARTIAL_READ, readFor, readNotices, type ReviewRead } from './reads.js';
import { mustWait, reservationFor } from './reservation.js';
import { judged, type Verdict } from './verdict.js';

const MAX_NOTICE_LENGTH = 700;
// An admitted write is stored within milliseconds, or never.
const PAUSES_MS = [5, 10, 20, 50, 100];
const LONGEST_PAUSE_MS = 200;

/** The verdict rests on what the guard cannot see now. It is answered with HTTP 500, so that `failurePolicy` decides. */
export class Undecided extends Error {}

export interface ChangeRequest {
  readonly write: Write;
  readonly known: ClusterView;
  readonly dryRun: boolean;
  readonly uninstallsIfDenied?: boolean;
  readonly deadline: Deadline;
}

export interface ChangeJudgeParts {
  readonly settings: Settings;
  readonly cluster: ClusterReader;
  readonly record: RecordStore;
  readonly history: HistoryKeeper;
  readonly engine: Engine;
}

const changeOf = ({ write, uninstallsIfDenied }: ChangeRequest, cluster: ClusterView): Change => ({
  writes: [write],
  cluster,
  uninstallsIfDenied,
});

export class ChangeJudge {
  readonly #parts: ChangeJudgeParts;

  constructor(parts: ChangeJudgeParts) {
    this.#parts = parts;
  }

  async read(
    { write, known, deadline }: ChangeRequest,
    limits: Partial<FreshRead> = {},
  ): Promise<ReviewRead> {
    const { cluster, record, history } = this.#parts;
    const { object, old } = write;
    if (isControlPlane(object)) return { view: known, failure: undefined, notices: [], isPartial: false };
    const wanted = readFor(write, deadline.callMs);
    const read = { ...wanted, ...limits };
    const [reading] = await Promise.all([cluster.readFresh(read), old ?? record.refresh(deadline.callMs)]);
    if (isPaired(object)) await history.observe(cluster.snapshot() ?? known);

    const { view = known, failure, unanswered } = reading;
    const unread = new Map(view.unread);
    const lacksHistory = wanted.replicaSetsIn?.length === 1 && view.objects.ofKind('ReplicaSet').length === 0;
    const cause = unanswered ?? failure;
    if (lacksHistory && cause !== undefined) unread.set(historyKey(object), cause);
    return {
      view: { ...view, unread, history: history.historyFor(view) },
      failure,
      notices: readNotices(reading).map((notice) => printable(notice, MAX_NOTICE_LENGTH)),
      isPartial: read.trustsVersion === true,
    };
  }

  /** The record is taken before the cluster is read. A swap that wins then proves that no write came between. */
  async judge(request: ChangeRequest): Promise<Verdict> {
    let limits = movesImage(request.write) ? PARTIAL_READ : {};
    for (let pauses = 0; ;) {
      const seen = this.#parts.record.current;
      const read = await this.read(request, limits);
      if (read.failure !== undefined) return this.#judgeStale(request, read, read.failure);
      const outcome = await this.#tryTurn(request, read, seen);
      if (typeof outcome !== 'string') return outcome;
      if (outcome === 'read more') {
        limits = {};
        continue;
      }
      if (outcome === 'in flight') await sleep(PAUSES_MS[pauses++] ?? LONGEST_PAUSE_MS);
      if (request.deadline.isOver)
        return this.#judgeStale(request, read, 'another write to cluster DNS is still under way');
    }
  }

  async #tryTurn(
    request: ChangeRequest,
    { view, notices, isPartial }: ReviewRead,
    seen: SharedRecord,
  ): Promise<Verdict | 'in flight' | 'overtaken' | 'read more'> {
    const { settings, history, engine } = this.#parts;
    const { write, deadline } = request;
    const takesTurn = this.#takesTurn(request, view);
    if (takesTurn && mustWait(seen, write.object, view)) return 'in flight';
    const judgement = await engine('evaluate', changeOf(request, view), settings);
    if (isPartial && judgement.findings.some(needsFullRead)) return 'read more';
    const verdict = judged(judgement, notices, settings);
    if (!takesTurn || verdict.decision === 'denied') return verdict;
    const reservation = reservationFor(write.object, view, deadline.holdMs);
    return (await history.save(seen, reservation, deadline)) ? verdict : 'overtaken';
  }

  #takesTurn({ write, dryRun }: ChangeRequest, view: ClusterView): boolean {
    // kubeadm creates what exists, and updates once that has failed.
    const mustFail = write.old === undefined && view.objects.find(write.object) !== undefined;
    return !dryRun && !mustFail && this.#needsCounterpart(write, view) && !isUrgentRepair(write, view);
  }

  #needsCounterpart(write: Write, view: ClusterView): boolean {
    return this.#parts.settings.mode === 'enforce' && dependsOnCounterpart(write, view);
  }

  async #judgeStale(request: ChangeRequest, { view, notices }: ReviewRead, cause: string): Promise<Verdict> {
    const { settings, engine } = this.#parts;
    const isStale = this.#needsCounterpart(request.write, view);
    const judgement = await engine('evaluate', changeOf(request, { ...view, isStale }), settings);
    if (!isStale || judgement.excuse !== undefined || judgement.findings.some(isDenial))
      return judged(judgement, notices, settings);
    throw new Undecided(
      `coredns-guard cannot tell whether this write fits the rest of cluster DNS. Try again, or use break-glass. The cause: ${printable(cause, MAX_NOTICE_LENGTH)}`,
    );
  }
}
