// What the cluster had earlier. It is learnt from the guard's own reads, never from a review.
import type { RecordStore, SharedRecord } from '../cluster/record.js';
import { BREAK_GLASS_ANNOTATION } from '../kube/break-glass.js';
import type { ClusterView, History } from '../kube/change.js';
import { fingerprint, fingerprintOf } from '../kube/fingerprint.js';
import { isWorkload } from '../kube/kinds/index.js';
import { type ObjectId, objectKey } from '../kube/types.js';
import { corednsContainer } from '../model/scope.js';
import { isPaired, pairedIn } from '../policy/blame/counterparts.js';
import { fingerprintsOf, MAX_FORMER_FAULTS } from '../policy/blame/history.js';
import type { Engine } from '../policy/engine.js';
import type { StandingState } from '../policy/evaluate.js';
import type { Settings } from '../settings/schema.js';
import type { Deadline } from './deadline.js';
import { unseenWrite } from './reservation.js';

const MAX_WORKING = 16;
const MAX_DELETED = 16;
// A forced replace takes seconds. A person who restores an object by hand may take hours.
const REMEMBER_DELETED_MS = 24 * 60 * 60_000;
const RECENT_MS = 10 * 60_000;
// The API server gives a write 34 seconds (requestTimeoutUpperBound in its handlers).
const UNSTORED_AFTER_MS = 35_000;

// A cluster that could not be judged is not known to work.
const UNJUDGED: StandingState = { faults: [], isWhole: false, works: false };

type Deletion = SharedRecord['deleted'][number];
type Memories = Omit<SharedRecord, 'reservation'>;

/** The last `limit` items, with only the later of two that have one name. */
function latest<Item>(items: readonly Item[], nameOf: (item: Item) => string, limit: number): Item[] {
  const names = items.map(nameOf);
  return items.filter((item, index) => names.lastIndexOf(nameOf(item)) === index).slice(-limit);
}

const merged = (earlier: Memories, later: Partial<Memories>): Memories => ({
  working: latest(
    [...earlier.working, ...(later.working ?? [])].sort((a, b) => a.at - b.at),
    ({ prints }) => JSON.stringify(prints),
    MAX_WORKING,
  ),
  deleted: latest(
    [...earlier.deleted, ...(later.deleted ?? [])].sort((a, b) => a.at - b.at),
    ({ key }) => key,
    MAX_DELETED,
  ).filter(({ at }) => Date.now() - at < REMEMBER_DELETED_MS),
});

const isOfKind = ({ key }: Deletion, kind: string): boolean => key.startsWith(`${kind}/`);

const isLapsed = (reservation: SharedRecord['reservation']): boolean =>
  reservation !== undefined && Date.now() - reservation.until > UNSTORED_AFTER_MS;

const neverHappened = ({ key, uid, at }: Deletion, view: ClusterView): boolean =>
  Date.now() - at > UNSTORED_AFTER_MS &&
  pairedIn(view).some((object) => objectKey(object) === key && object.metadata.uid === uid);

export class HistoryKeeper {
  readonly #settings: Settings;
  readonly #store: RecordStore;
  readonly #engine: Engine;
  #observing: Promise<unknown> = Promise.resolve();
  /** What this replica has seen. It joins the shared record with each write of that. */
  #own: Memories = { working: [], deleted: [] };
  #hasUnsavedDeletion = false;
  #last: { readonly view: ClusterView; readonly prints: string; readonly state: StandingState } | undefined;

  constructor(settings: Settings, store: RecordStore, engine: Engine) {
    this.#engine = engine;
    this.#settings = settings;
    this.#store = store;
  }

  get #all(): Memories {
    return merged(this.#store.current, this.#own);
  }

  /** The deletions that the last view has not made good. */
  get #missing(): Deletion[] {
    const present = new Set(this.#last && pairedIn(this.#last.view).map(objectKey));
    return this.#all.deleted.filter(({ key }) => !present.has(key));
  }

  /** Of the view that was observed last. */
  get #condition(): History['condition'] {
    if (this.#last === undefined) return 'broken';
    const { view, state } = this.#last;
    const missing = this.#missing;
    // Some clusters never had a Service that the guard knows of.
    const lacksService =
      view.objects.ofKind('Service').length === 0 && missing.some((each) => isOfKind(each, 'Service'));
    if (lacksService || (!state.isWhole && missing.length > 0)) return 'incomplete';
    return state.works ? 'working' : 'broken';
  }

  /** Takes the views in the order in which they were read. */
  observe(view: ClusterView): Promise<void> {
    const done = this.#observing.then(() => this.#observe(view));
    this.#observing = done.catch(() => undefined);
    return done;
  }

  async #observe(view: ClusterView): Promise<void> {
    const last = this.#last;
    if (last?.view === view) return;
    for (const object of last ? pairedIn(last.view) : []) {
      if (view.objects.find(object) === undefined && this.deletionOf(object)?.uid !== object.metadata.uid)
        this.noteDeletion(object);
    }
    const working = fingerprintsOf(pairedIn(view));
    const prints = JSON.stringify([view.kubernetes.text, working]);
    const state =
      prints === last?.prints
        ? last.state
        : await Promise.resolve(this.#engine('state', { cluster: view }, this.#settings)).catch(
            () => UNJUDGED,
          );
    this.#last = { view, prints, state };
    if (this.#condition === 'working')
      this.#own = merged(this.#own, { working: [{ at: Date.now(), prints: working }] });
  }

  /** Remembers the object as it was observed last, with the faults that the cluster then had. */
  noteDeletion(id: ObjectId): void {
    const object = this.#last?.view.objects.find(id);
    if (this.#last === undefined || object === undefined || !isPaired(object)) return;
    const { state } = this.#last;
    const condition = this.#condition;
    // Of a pair, the half that goes second leaves from a cluster that is no longer whole.
    const partners = condition === 'incomplete' ? this.#missing.slice(-1) : [];
    const faults = new Set([...partners.flatMap((each) => each.faults), ...state.faults]);
    const reason = object.metadata.annotations.get(BREAK_GLASS_ANNOTATION);
    const deletion: Deletion = {
      key: objectKey(object),
      uid: object.metadata.uid,
      at: Date.now(),
      fingerprint: fingerprintOf(object),
      faults: [...faults].slice(0, MAX_FORMER_FAULTS),
      worked: condition === 'working' || partners.some(({ worked }) => worked),
      image: isWorkload(object) ? corednsContainer(object.pod)?.image : undefined,
      breakGlass: reason === undefined ? undefined : fingerprint(reason),
    };
    this.#own = merged(this.#own, { deleted: [deletion] });
    this.#hasUnsavedDeletion = true;
  }

  deletionOf(id: ObjectId): Deletion | undefined {
    return this.#all.deleted.find(({ key }) => key === objectKey(id));
  }

  /** All that is remembered, as the list of excuses reads it. */
  historyFor(view: ClusterView): History {
    const { working, deleted } = this.#all;
    // A Service that is back before its workload is judged with that workload, when it comes.
    const awaitsWorkload =
      this.#last?.state.isWhole === false && this.#missing.some(({ image }) => image !== undefined);
    const unseen = unseenWrite(this.#store.current, view);
    return {
      condition: this.#condition,
      lastKnownGood: working.map(({ prints }) => prints),
      deleted: deleted.map((each) => ({
        ...each,
        worked: each.worked && !(awaitsWorkload && isOfKind(each, 'Service')),
        isRecent: Date.now() - each.at < RECENT_MS,
      })),
      pending: unseen && { key: objectKey(unseen.object), fingerprint: unseen.fingerprint },
    };
  }

  /** Writes the record with this reservation, unless someone has written it since it was `seen`. */
  async save(
    seen: SharedRecord,
    reservation: SharedRecord['reservation'],
    deadline: Deadline,
  ): Promise<boolean> {
    const own = this.#own;
    const isWon = await this.#store.swap(seen, { ...merged(seen, own), reservation }, deadline.callMs);
    if (isWon && own === this.#own) this.#hasUnsavedDeletion = false;
    return isWon;
  }

  /** Deletions are shared at once, and working states only with them or with a reservation. */
  async saveDeletions(deadline: Deadline): Promise<void> {
    if (this.#hasUnsavedDeletion) await this.saveAll(deadline);
  }

  async saveAll(deadline: Deadline): Promise<void> {
    for (let isWon = false; !isWon && !deadline.isOver;) {
      const seen = this.#store.current;
      isWon = await this.save(seen, seen.reservation, deadline);
    }
  }

  /** Whether the view belies a write or a deletion that was admitted a while ago. */
  hasUnstored(view: ClusterView): boolean {
    return (
      isLapsed(unseenWrite(this.#store.current, view)) ||
      this.#all.deleted.some((each) => neverHappened(each, view))
    );
  }

  /** Another webhook may have denied it, or nobody may have made it. The view must have been read after `seen`. */
  async forgetUnstored(seen: SharedRecord, view: ClusterView, deadline: Deadline): Promise<void> {
    const without = (memories: Memories) => ({
      working: memories.working,
      deleted: memories.deleted.filter((each) => !neverHappened(each, view)),
    });
    this.#own = without(this.#own);
    const reservation = isLapsed(unseenWrite(seen, view)) ? undefined : seen.reservation;
    await this.#store.swap(seen, { ...without(seen), reservation }, deadline.callMs);
  }
}
