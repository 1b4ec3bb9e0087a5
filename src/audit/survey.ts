// Gathers what an audit judges. The running guard and `status` share it, so they see the same.
import type { ClusterReader } from '../cluster/reader.js';
import { readTenants, type Tenants } from '../cluster/tenants.js';
import type { ClusterView } from '../kube/change.js';
import { CONTROL_PLANE_FIELDS, isControlPlaneKind } from '../kube/control-plane-fields.js';
import { runningCoredns } from '../model/running.js';
import { worldOf } from '../model/world.js';
import type { Settings } from '../settings/schema.js';
import { Observer, type ObserverParts } from './observe.js';
import type { Survey } from './report.js';

/** The stored objects afresh, with what CoreDNS's ServiceAccount may do. */
export async function readForAudit(
  cluster: ClusterReader,
  known: ClusterView,
  settings: Settings,
  deadlineMs: number,
): Promise<Survey> {
  const accessOf = runningCoredns(worldOf(settings, known)).map(({ workload }) => workload);
  const wanted = { deadlineMs, accessOf, rechecksGrants: true };
  const { view = known, failure, unanswered } = await cluster.readFresh(wanted);
  const unchecked = [
    ...(failure === undefined ? [] : [`Changes since the last complete read: ${failure}`]),
    ...[...(view.unread ?? [])].map(([key, reason]) => `${key}: ${reason}`),
    ...(unanswered === undefined ? [] : [`CoreDNS's permissions: ${unanswered}`]),
  ];
  return { view, unchecked };
}

/** Adds what the guard's snapshot does not hold: the tenants, and DNS at work. */
export type Surveyor = (stored: Survey) => Promise<Survey>;

function guardedTenants({ api, settings, deadlineMs }: ObserverParts): Promise<Tenants>[] {
  return Object.keys(CONTROL_PLANE_FIELDS)
    .filter(isControlPlaneKind)
    .filter((kind) => settings.controlPlanes[CONTROL_PLANE_FIELDS[kind].controller])
    .map(async (kind) => {
      const read = await readTenants(api, kind, deadlineMs);
      return read.ok ? read.value : { objects: [], faults: [`${kind} objects: ${read.reason}`] };
    });
}

export function surveyorOf(parts: ObserverParts): Surveyor {
  const observer = new Observer(parts);
  return async ({ view, unchecked }) => {
    const [seen, tenants] = await Promise.all([observer.observe(view), Promise.all(guardedTenants(parts))]);
    return {
      ...seen,
      view: { ...view, objects: view.objects.with(tenants.flatMap(({ objects }) => objects)) },
      unchecked: [...unchecked, ...seen.unchecked, ...tenants.flatMap(({ faults }) => faults)],
    };
  };
}
