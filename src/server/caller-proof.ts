// The API server presents no credentials to a webhook. It does call the path that the webhook's configuration
// names, so a secret in that path proves it. The chart renders no path there, so no GitOps tool sees drift.
import { randomBytes, timingSafeEqual } from 'node:crypto';
import type { Caller } from '../admission/call.js';

export const BREAK_GLASS_PATH = '/break-glass';
export const PROVING_PREFIX = '/validate/';

const SECRET_BYTES = 16;
const PROVING_PATH = new RegExp(`^${PROVING_PREFIX}[0-9a-f]{${SECRET_BYTES * 2}}$`);

const newSecret = (): string => randomBytes(SECRET_BYTES).toString('hex');

export const isProvingPath = (path: string | undefined): path is string => PROVING_PATH.test(path ?? '');

export class CallerProof {
  #secret = Buffer.from(newSecret());
  #isExpected = false;

  get path(): string {
    return PROVING_PREFIX + this.#secret.toString();
  }

  /**
   * Takes the paths of the validating webhooks. Their configuration is where the replicas share the secret,
   * and the first to write one wins.
   */
  observe(paths: readonly (string | undefined)[]): void {
    const stored = paths.find(isProvingPath);
    this.#secret = Buffer.from(stored?.slice(PROVING_PREFIX.length) ?? newSecret());
    this.#isExpected =
      stored !== undefined && paths.every((path) => path === stored || path === BREAK_GLASS_PATH);
  }

  callerWith(secret: string | undefined): Caller {
    const given = secret === undefined ? undefined : Buffer.from(secret);
    if (given?.length === this.#secret.length && timingSafeEqual(given, this.#secret)) return 'api-server';
    return this.#isExpected ? 'without-proof' : 'unprovable';
  }
}
