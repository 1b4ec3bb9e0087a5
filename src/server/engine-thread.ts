// One thread for large jobs, since memory has room for only one. It runs only while there are any.
import { Worker } from 'node:worker_threads';
import { ObjectStore } from '../kube/store.js';
import type { JobOutput } from '../policy/engine.js';
import { type EngineJob, type JobReply, type JobResult, toMessage } from './engine-messages.js';

export interface ThreadOptions {
  readonly script: URL;
  readonly heapMib: number;
  readonly idleMs: number;
  readonly graceMs: number;
  readonly maxWaiting: number;
  readonly maxWaitingSize: number;
}

const DEFAULTS: ThreadOptions = {
  // The build puts it beside the server's own code.
  script: new URL('engine-worker.js', import.meta.url),
  // Past this the thread ends, before the whole process would be killed at the chart's limit.
  heapMib: 136,
  // Long enough for the validation that follows a mutation, and for the audit that follows a write.
  idleMs: 10_000,
  // A job can be stopped only with its thread. It may run on for about as long as a new thread takes to start.
  graceMs: 150,
  maxWaiting: 100,
  // More could not be judged before the API server stops waiting.
  maxWaitingSize: 3 * 1024 * 1024,
};

// An idle thread collects no garbage, so one that a job has swollen is ended sooner to give the memory back.
const LARGEST_KEPT_HEAP_BYTES = 48 * 1024 * 1024;
// The jobs of one audit follow each other within this time, and share one analysis.
const SWOLLEN_IDLE_MS = 1000;
const YOUNG_HEAP_MIB = 6;

/** Most urgent first. */
const URGENCIES = ['repair', 'review', 'review without proof', 'background'] as const;

export type Urgency = (typeof URGENCIES)[number];

export interface JobTerms {
  readonly urgency: Urgency;
  /** Of the ConfigMaps that are written, in characters. */
  readonly size: number;
  /** Aborts once nobody waits for the result. */
  readonly signal?: AbortSignal | undefined;
}

/** It is answered with an HTTP error, so that `failurePolicy` decides. */
class EngineBusy extends Error {
  readonly statusCode = 503;

  constructor() {
    super('too many reviews of large Corefiles are under way; try again');
  }
}

interface QueuedJob extends JobTerms {
  readonly job: EngineJob;
  readonly resolve: (output: JobOutput) => void;
  readonly reject: (error: unknown) => void;
}

/** Jobs of about one size keep their order, or the larger would never be done. */
const goesBefore = (a: JobTerms, b: JobTerms): boolean =>
  a.urgency === b.urgency ? a.size * 2 < b.size : URGENCIES.indexOf(a.urgency) < URGENCIES.indexOf(b.urgency);

export class EngineThread {
  readonly #options: ThreadOptions;
  #waiting: QueuedJob[] = [];
  #current: QueuedJob | undefined;
  #worker: Worker | undefined;
  #held = new ObjectStore();
  /** An ended thread holds its memory until it has exited. */
  #isExiting = false;
  #isSwollen = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(options: Partial<ThreadOptions> = {}) {
    this.#options = { ...DEFAULTS, ...options };
  }

  get isRunning(): boolean {
    return this.#worker !== undefined;
  }

  /** If the thread dies, its job fails and the next one gets a new thread. */
  run(job: EngineJob, terms: JobTerms): Promise<JobOutput> {
    const { signal } = terms;
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const queued = { ...terms, job, resolve, reject };
      signal?.addEventListener('abort', () => {
        this.#waiting = this.#waiting.filter((each) => each !== queued);
        queued.reject(signal.reason);
      });
      this.#enqueue(queued, (other) => goesBefore(queued, other));
      this.#next();
      this.#shed();
    });
  }

  #enqueue(queued: QueuedJob, precedes: (other: QueuedJob) => boolean): void {
    const index = this.#waiting.findIndex(precedes);
    this.#waiting.splice(index < 0 ? this.#waiting.length : index, 0, queued);
  }

  #shed(): void {
    const { maxWaiting, maxWaitingSize } = this.#options;
    const waiting = this.#waiting;
    const size = () => waiting.reduce((sum, each) => sum + each.size, 0);
    while (waiting.length > maxWaiting || (waiting.length > 1 && size() > maxWaitingSize))
      waiting.pop()?.reject(new EngineBusy());
  }

  #next(): void {
    while (this.#current === undefined && !this.#isExiting) {
      const queued = this.#waiting.shift();
      clearTimeout(this.#timer);
      if (queued === undefined) {
        const idleMs = Math.min(this.#options.idleMs, this.#isSwollen ? SWOLLEN_IDLE_MS : Infinity);
        this.#timer = setTimeout(() => this.#stop(), idleMs).unref();
        return;
      }
      this.#send(queued);
    }
  }

  #send(queued: QueuedJob): void {
    try {
      (this.#worker ??= this.#start()).postMessage(toMessage(queued.job, this.#held));
      this.#held = queued.job.input.cluster.objects;
      this.#current = queued;
      this.#timer = setInterval(() => this.#interruptIfDue(queued), this.#options.graceMs).unref();
    } catch (error) {
      queued.reject(error);
    }
  }

  /** A job that gives way to a more urgent one starts again later. */
  #interruptIfDue(current: QueuedJob): void {
    const [first] = this.#waiting;
    if (current.signal?.aborted !== true) {
      if (first === undefined || !goesBefore(first, current)) return;
      this.#enqueue(current, (other) => !goesBefore(other, current));
    }
    this.#current = undefined;
    this.#stop();
  }

  #start(): Worker {
    const { script, heapMib } = this.#options;
    const resourceLimits = { maxOldGenerationSizeMb: heapMib, maxYoungGenerationSizeMb: YOUNG_HEAP_MIB };
    const worker = new Worker(script, { resourceLimits });
    let cause: unknown;
    worker.on('message', (reply: JobReply) => {
      if (this.#worker !== worker) return;
      this.#isSwollen = reply.heapBytes > LARGEST_KEPT_HEAP_BYTES;
      this.#finish(reply);
    });
    worker.on('error', (error) => (cause = error));
    worker.on('exit', () => {
      this.#worker = undefined;
      this.#held = new ObjectStore();
      this.#isExiting = false;
      this.#finish({ error: new Error('the thread for large Corefiles ended', { cause }) });
    });
    // A review's own connection keeps the process alive. An audit must not hold up a shutdown.
    worker.unref();
    return worker;
  }

  #finish(result: JobResult): void {
    if ('error' in result) this.#current?.reject(result.error);
    else this.#current?.resolve(result.output);
    this.#current = undefined;
    this.#next();
  }

  #stop(): void {
    clearTimeout(this.#timer);
    this.#isExiting ||= this.#worker !== undefined;
    void this.#worker?.terminate();
    this.#worker = undefined;
  }
}
