import type { Position } from '../../corefile/words.js';

/** Something in a Corefile that starts, and is probably not what was meant. */
export interface Lint {
  readonly at?: Position | undefined;
  readonly identity: string;
  readonly message: string;
}
