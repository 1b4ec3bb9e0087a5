// Gathers what an audit judges. The running guard and `status` share it, so they see the same.
import type { KubeApi } from '../cluster/api.js';
import { itemLister } from '../cluster/items.js';
import type { ClusterReader } from '../cluster/reader.js';
import { readTenants, type Tenants } from '../cluster/tenants.js';
import type { ClusterView } from '../kube/change.js';
import { CONTROL_PLANE_FIELDS, isControlPlaneKind } from '../kube/control-plane-fields.js';
import { runningCoredns } from '../model/running.js';
import { worldOf } from '../model/world.js';
import type { Settings } from '../settings/schema.js';
import { observe } from './observe.js';
import type { Survey } from './report.js';
import type { Witness } from './witness.js';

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

export interface SurveyorParts {
  readonly api: KubeApi;
  readonly settings: Settings;
  readonly witness: Witness;
  readonly deadlineMs: number;
}

/** Adds what the guard's snapshot does not hold: the tenants, and DNS at work. */
export type Surveyor = (stored: Survey) => Promise<Survey>;

function guardedTenants({ api, settings, deadlineMs }: SurveyorParts): Promise<Tenants>[] {
  return Object.keys(CONTROL_PLANE_FIELDS)
    .filter(isControlPlaneKind)
    .filter((kind) => settings.controlPlanes[CONTROL_PLANE_FIELDS[kind].controller])
    .map(async (kind) => {
      const read = await readTenants(api, kind, deadlineMs);
      return read.ok ? read.value : { objects: [], faults: [`${kind} objects: ${read.reason}`] };
    });
}

export const surveyorOf =
  (parts: SurveyorParts): Surveyor =>
  async ({ view, unchecked }) => {
    const { api, settings, witness, deadlineMs } = parts;
    const [sighting, tenants] = await Promise.all([
      observe(worldOf(settings, view), itemLister(api, deadlineMs), witness),
      Promise.all(guardedTenants(parts)),
    ]);
    return {
      view: { ...view, objects: view.objects.with(tenants.flatMap(({ objects }) => objects)) },
      observed: sighting.observed,
      unchecked: [...unchecked, ...sighting.unchecked, ...tenants.flatMap(({ faults }) => faults)],
    };
  };
