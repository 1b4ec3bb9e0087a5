import { setTimeout as sleep } from 'node:timers/promises';

const POLL_INTERVAL_MS = 50;
// Generous, because a loaded CI machine can take this long to start an API server.
const DEFAULT_TIMEOUT_MS = 120_000;

/** Polls until `probe` gives something other than false or undefined. An exception from it ends the wait. */
export async function waitFor<T>(
  what: string,
  probe: () => Promise<T | false | undefined> | T | false | undefined,
  timeoutMs = DEFAULT_TIMEOUT_MS,
): Promise<T> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const value = await probe();
    if (value !== false && value !== undefined) return value;
    if (performance.now() > deadline) throw new Error(`Waited ${timeoutMs / 1000} s for ${what}.`);
    await sleep(POLL_INTERVAL_MS);
  }
}
