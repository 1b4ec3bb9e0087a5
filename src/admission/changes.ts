// Judges the writes that change something: on a fresh read, and one at a time across all replicas.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterReader, FreshRead } from '../cluster/reader.js';
import type { RecordStore } from '../cluster/record.js';
import type { ClusterView, Write } from '../kube/change.js';
import { areSameObjects } from '../kube/same-objects.js';
import { isControlPlane } from '../kube/kinds/index.js';
import { dependsOnCounterpart, isPaired, pairedIn } from '../policy/blame/counterparts.js';
import { isUrgentRepair } from '../policy/blame/history.js';
import type { Soon } from '../policy/engine.js';
import { isDenial, type Judgement } from '../policy/finding.js';
import { historyKey } from '../policy/subjects/rollback.js';
import type { Settings } from '../settings/schema.js';
import { printable } from '../text/printable.js';
import type { Call, QueueingEngine } from './call.js';
import type { Deadline } from './deadline.js';
import type { HistoryKeeper } from './history.js';
import { movesImage, needsFullRead, PARTIAL_READ, readFor, readNotices, type ReviewRead } from './reads.js';
import { reservationFor, Turn } from './reservation.js';
import { judged, type Verdict } from './verdict.js';

const MAX_NOTICE_LENGTH = 700;
// An admitted write is stored within milliseconds, or never.
const PAUSES_MS = [5, 10, 20, 50, 100];
const LONGEST_PAUSE_MS = 200;

/** The verdict rests on what the guard cannot see now. It is answered with HTTP 500, so that `failurePolicy` decides. */
export class Undecided extends Error {}

export interface ReviewTerms {
  readonly call: Call;
  readonly deadline: Deadline;
  /** Nothing will be stored: it is a dry run, or its caller is not the API server. */
  readonly isTrial: boolean;
  readonly uninstallsIfDenied: boolean;
}

export interface ChangeRequest extends ReviewTerms {
  readonly write: Write;
  readonly known: ClusterView;
}

export interface ChangeJudgeParts {
  readonly settings: Settings;
  readonly cluster: ClusterReader;
  readonly record: RecordStore;
  readonly history: HistoryKeeper;
  readonly engine: QueueingEngine;
}

interface JudgedRead extends ReviewRead {
  readonly verdict: Verdict;
}

const isUnchanged = (earlier: ClusterView, later: ClusterView): boolean =>
  earlier.history?.condition === later.history?.condition &&
  areSameObjects(pairedIn(earlier), pairedIn(later));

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

  /**
   * The record is taken before the cluster is read. A swap that wins then proves that no write came between.
   * Other writes can delay this one, and never fail it: when its time is over, its last verdict stands.
   */
  async judge(request: ChangeRequest): Promise<Verdict> {
    const { record, history } = this.#parts;
    const { write, deadline, call } = request;
    const turn = new Turn(write.object, deadline);
    let seen = record.current;
    let last = await this.#readAndJudge(request, movesImage(write) ? PARTIAL_READ : {});
    for (let pauses = 0; last.failure === undefined && this.#takesTurn(request, last.view);) {
      if (turn.mustWait(seen, last.view)) await sleep(PAUSES_MS[pauses++] ?? LONGEST_PAUSE_MS);
      else if (last.verdict.decision === 'denied') break;
      else if (await history.save(seen, reservationFor(write.object, last.view, deadline.holdMs), deadline))
        break;
      else if (deadline.isOver) break;
      call.signal.throwIfAborted();
      seen = record.current;
      last = await this.#readAndJudge(request, last.isPartial ? PARTIAL_READ : {}, last);
    }
    return last.verdict;
  }

  async #readAndJudge(
    request: ChangeRequest,
    limits: Partial<FreshRead>,
    last?: JudgedRead,
  ): Promise<JudgedRead> {
    const read = await this.read(request, limits);
    const { view, failure, notices, isPartial } = read;
    // It is the wait that has left this read too little time.
    if (last && failure !== undefined && request.deadline.isOver) return last;
    if (failure !== undefined) return { ...read, verdict: await this.#judgeStale(request, read, failure) };
    if (last && isUnchanged(last.view, view)) return { ...read, verdict: last.verdict };
    const judgement = await this.#evaluate(request, view);
    if (isPartial && judgement.findings.some(needsFullRead)) return this.#readAndJudge(request, {});
    return { ...read, verdict: judged(judgement, notices, this.#parts.settings) };
  }

  #evaluate({ write, uninstallsIfDenied, call }: ChangeRequest, cluster: ClusterView): Soon<Judgement> {
    const { engine, settings } = this.#parts;
    const waiter = { call, isRepair: isUrgentRepair(write, cluster) };
    return engine('evaluate', { writes: [write], cluster, uninstallsIfDenied }, settings, waiter);
  }

  #takesTurn({ write, isTrial }: ChangeRequest, view: ClusterView): boolean {
    // kubeadm creates what exists, and updates once that has failed.
    const mustFail = write.old === undefined && view.objects.find(write.object) !== undefined;
    return !isTrial && !mustFail && this.#needsCounterpart(write, view) && !isUrgentRepair(write, view);
  }

  #needsCounterpart(write: Write, view: ClusterView): boolean {
    return this.#parts.settings.mode === 'enforce' && dependsOnCounterpart(write, view);
  }

  async #judgeStale(request: ChangeRequest, { view, notices }: ReviewRead, cause: string): Promise<Verdict> {
    const { settings } = this.#parts;
    const isStale = this.#needsCounterpart(request.write, view);
    const judgement = await this.#evaluate(request, { ...view, isStale });
    if (!isStale || judgement.excuse !== undefined || judgement.findings.some(isDenial))
      return judged(judgement, notices, settings);
    throw new Undecided(
      `coredns-guard cannot tell whether this write fits the rest of cluster DNS. Try again, or use break-glass. The cause: ${printable(cause, MAX_NOTICE_LENGTH)}`,
    );
  }
}
