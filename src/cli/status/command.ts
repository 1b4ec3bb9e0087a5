import { InputError } from '../../text/errors.js';
import { EXIT, type ExitStatus } from '../exit.js';
import { print, printJson } from '../output.js';
import type { UsedPolicy } from '../policy.js';
import { givenPolicy, inspect, type NamedCluster, policyOf, withCluster } from './cluster.js';
import type { FleetOptions, FleetRow } from './fleet.js';
import { asJson } from './json.js';
import { fleetTable } from './table.js';
import { asText, row } from './text.js';

export interface StatusOptions extends FleetOptions {
  readonly allContexts?: boolean;
  /** In seconds. */
  readonly wait?: number;
  readonly output: 'text' | 'json';
}

const rowAsJson = (each: FleetRow) =>
  each.status ? asJson(each.status) : { cluster: each.cluster, healthy: false, error: each.error };

async function fleetStatus(options: StatusOptions): Promise<ExitStatus> {
  const rows = await (await import('./fleet.js')).statusOfFleet(options);
  const healthy = rows.every((each) => each.status?.healthy);
  if (options.output === 'json') printJson({ healthy, clusters: rows.map(rowAsJson) });
  else print(...fleetTable(rows));
  return healthy ? EXIT.fine : EXIT.denied;
}

async function waitIfAsked(cluster: NamedCluster, given: UsedPolicy | undefined, options: StatusOptions) {
  if (options.wait === undefined) return undefined;
  const { waitUntilLive } = await import('./wait.js');
  const { settings } = await policyOf(cluster.api, given, options);
  return waitUntilLive(cluster, settings, { seconds: options.wait, isStrict: true });
}

export async function status(options: StatusOptions): Promise<ExitStatus> {
  if (options.allContexts) return fleetStatus(options);
  if (options.timeout !== undefined)
    throw new InputError('--timeout is the time for each cluster of --all-contexts. Add that, or drop it.');
  const given = givenPolicy(options);
  return withCluster('status', options, async (cluster) => {
    const waited = await waitIfAsked(cluster, given, options);
    const found = await inspect(cluster, given, options);
    const { isLive, detail, unchecked = [] } = waited ?? {};
    const whole = { ...found, unchecked: [...found.unchecked, ...unchecked] };
    if (options.output === 'json') printJson({ ...asJson(whole), wait: waited && { live: isLive, detail } });
    else
      print(...asText(whole), ...(detail === undefined ? [] : [row(isLive ? 'Live' : 'Not live', detail)]));
    return (isLive ?? found.healthy) ? EXIT.fine : EXIT.denied;
  });
}
