// Runs the built `coredns-guard explain` on what a row would have stored.
import { GUARD_BUNDLE } from '../lab/guard.js';
import { DNS_SERVICE } from '../lab/pretend-pods.js';
import { mustRun } from '../lab/process.js';
import type { Row } from './rows.js';

/** The command and its output. Empty for a row that explains nothing. */
export async function explanationOf({ explains, live, objects }: Row): Promise<string[]> {
  if (explains === undefined) return [];
  const args = ['explain', explains, '-f', '-'];
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [DNS_SERVICE, ...live, ...objects] });
  const printed = await mustRun(process.execPath, [GUARD_BUNDLE, ...args], { input });
  return [`$ coredns-guard ${args.join(' ')}`, ...printed.trimEnd().split('\n')];
}
