// The incident cases whose verdict takes a real API server: its authorizer, or the APIs that it serves.
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { controlPlanePrograms } from '../../../scripts/lab/control-plane.js';
import { expectAdmitted, useControlPlane } from '../../support/lab-cluster.js';
import { describeWith } from '../../support/lab-programs.js';

const incidents = JSON.parse(readFileSync(new URL('../../fixtures/incidents.json', import.meta.url), 'utf8'));
const needingCluster = (verdict) =>
  incidents.filter((each) => each.needs === 'cluster' && each.expect === verdict);

const describeCluster = await describeWith(...controlPlanePrograms());

describeCluster('incidents that need a cluster', () => {
  const { guarded } = useControlPlane({}, { rbac: [] });

  async function replay({ kubernetes, policy, live, write }) {
    const cluster = await guarded({ kubernetesVersion: kubernetes, policy, live });
    return cluster.apply(write);
  }

  it('has a test for each of them', () => {
    const covered = [...needingCluster('warn'), ...needingCluster('allow')];
    expect(covered).toHaveLength(incidents.filter(({ needs }) => needs !== undefined).length);
  });

  it.each(needingCluster('warn'))('warns of $id', async (incident) => {
    const verdict = await replay(incident);

    expectAdmitted(verdict);
    expect(verdict.warnings).toContainEqual(expect.stringMatching(`\\[(${incident.rules.join('|')})\\]`));
  });

  it.each(needingCluster('allow'))('admits $id', async (incident) => {
    expectAdmitted(await replay(incident));
  });
});
