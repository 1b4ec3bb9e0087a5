import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { ControlPlane, type ControlPlaneOptions } from '../../scripts/lab/control-plane.js';
import { GuardedCluster, type Scene } from '../../scripts/lab/guarded-cluster.js';
import { COREDNS_REPOSITORY, corednsConfigMap, corednsDeployment } from '../../scripts/lab/objects.js';
import type { Verdict } from '../../scripts/lab/verdict.js';

/** One control plane for the enclosing suite. Each test sets a scene of its own on it. */
export function useControlPlane(options: ControlPlaneOptions = {}, everyScene: Scene = {}) {
  let plane: ControlPlane;
  beforeAll(async () => {
    plane = await ControlPlane.start(options);
  });
  afterAll(() => plane?.stop());

  return {
    plane: () => plane,
    async guarded(scene: Scene = {}) {
      const cluster = await GuardedCluster.start(plane, { ...everyScene, ...scene });
      onTestFinished(() => cluster.stop());
      return cluster;
    },
  };
}

export function image(version: string) {
  return `${COREDNS_REPOSITORY}:v${version}`;
}

/** The ConfigMap and the Deployment of a cluster that runs this image. */
export function running(reference: string, corefile?: string) {
  return [corednsConfigMap(corefile), corednsDeployment(reference)];
}

export function expectAdmitted(verdict: Verdict) {
  expect(verdict.result, verdict.message).toBe('admitted');
}

/** Admitted, and with no finding to warn of. */
export function expectClean(verdict: Verdict) {
  expectAdmitted(verdict);
  expect(verdict.warnings).toEqual([]);
}

export function expectDenied(verdict: Verdict, rule: string, ...mentions: string[]) {
  expect(verdict.result, [verdict.message, ...verdict.warnings].join('\n')).toBe('denied');
  for (const text of [`[${rule}]`, ...mentions]) expect(verdict.message).toContain(text);
}

export function expectWarned(verdict: Verdict, ...mentions: string[]) {
  expectAdmitted(verdict);
  for (const text of mentions) expect(verdict.warnings.join('\n')).toContain(text);
}
