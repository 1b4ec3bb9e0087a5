// V8 sizes its heap for the machine, not for a small server. Its size limits can be set only on Node's own
// command line, but these flags are read each time that it decides.
import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

// Left alone, the young generation grows to 32 MiB or more. Held at 2 MiB, it halves the throughput.
const YOUNG_GENERATION_BYTES = 8 * 1024 * 1024;
const REVIEWS_BETWEEN_LOOKS = 32;
// A large body leaves several times its size behind, in buffers and strings that V8 is slow to collect.
const LARGE_BYTES_BETWEEN_COLLECTIONS = 4 * 1024 * 1024;

const youngGenerationBytes = (): number =>
  getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space')?.space_size ?? 0;

function garbageCollector(): () => void {
  setFlagsFromString('--expose-gc');
  const gc = runInNewContext('gc') as (options: object) => void;
  // After any other kind, Node 24 keeps the freed pages.
  return () => gc({ type: 'major', execution: 'sync', flavor: 'last-resort' });
}

export class HeapGovernor {
  #reviews = 0;
  #largeBytes = 0;
  #mayGrow = true;
  #collect: (() => void) | undefined;

  constructor() {
    // By default the old generation may quadruple between collections.
    setFlagsFromString('--heap-growing-percent=30');
    // On Node 24 this middle compiler costs 6 to 10 MiB, and gains nothing here.
    setFlagsFromString('--no-maglev');
    this.#allowGrowth(false);
  }

  /** V8 shrinks the young generation when idle, so it must be let grow back. */
  noteSmallBody(): void {
    if (++this.#reviews % REVIEWS_BETWEEN_LOOKS !== 0) return;
    this.#allowGrowth(youngGenerationBytes() < YOUNG_GENERATION_BYTES);
  }

  /** For each piece of a large body, kept or dropped. */
  noteLargeBytes(bytes: number): void {
    this.#allowGrowth(false);
    this.#largeBytes += bytes;
    if (this.#largeBytes < LARGE_BYTES_BETWEEN_COLLECTIONS) return;
    this.#largeBytes = 0;
    (this.#collect ??= garbageCollector())();
  }

  #allowGrowth(mayGrow: boolean): void {
    if (mayGrow !== this.#mayGrow) setFlagsFromString(`--semi-space-growth-factor=${mayGrow ? 2 : 1}`);
    this.#mayGrow = mayGrow;
  }
}
