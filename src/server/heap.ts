// V8 sizes its heap for the machine, not for a small server. Its size limits can be set only on Node's own
// command line, but these growth factors are read each time that it decides.
import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';

// Left alone, the young generation grows to 32 MiB or more. Held at 2 MiB, it halves the throughput.
const YOUNG_GENERATION_BYTES = 8 * 1024 * 1024;
const REVIEWS_BETWEEN_LOOKS = 32;

const youngGenerationBytes = (): number =>
  getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space')?.space_size ?? 0;

export class HeapGovernor {
  #reviews = 0;
  #mayGrow = true;

  constructor() {
    // By default the old generation may quadruple between collections.
    setFlagsFromString('--heap-growing-percent=30');
    // On Node 24 this middle compiler costs 6 to 10 MiB, and gains nothing here.
    setFlagsFromString('--no-maglev');
    this.#allowGrowth(false);
  }

  /** V8 shrinks the young generation when idle, so it must be let grow back, but not by one large review. */
  noteReview(isLarge: boolean): void {
    if (isLarge) this.#allowGrowth(false);
    else if (++this.#reviews % REVIEWS_BETWEEN_LOOKS === 0)
      this.#allowGrowth(youngGenerationBytes() < YOUNG_GENERATION_BYTES);
  }

  #allowGrowth(mayGrow: boolean): void {
    if (mayGrow !== this.#mayGrow) setFlagsFromString(`--semi-space-growth-factor=${mayGrow ? 2 : 1}`);
    this.#mayGrow = mayGrow;
  }
}
