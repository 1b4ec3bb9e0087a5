// A bare control plane runs no pod. This plays the controllers and the kubelet, as far as the audit can tell.
import { z } from 'zod';
import type { ControlPlane } from './control-plane.js';
import { DEPLOYMENT_PATH } from './guarded-cluster.js';

const CORE = '/api/v1/namespaces/kube-system';

export const DNS_SERVICE = {
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name: 'kube-dns', namespace: 'kube-system' },
  spec: { selector: { 'k8s-app': 'kube-dns' }, ports: [{ port: 53, protocol: 'UDP' }] },
};

const deploymentSchema = z.object({
  metadata: z.object({ generation: z.number() }),
  spec: z.object({
    replicas: z.number(),
    template: z.object({ metadata: z.looseObject({}), spec: z.unknown() }),
  }),
});

export async function removePods(plane: ControlPlane): Promise<void> {
  await plane.mustRequest(`${CORE}/pods`, { method: 'DELETE' });
}

/** Replaces the pods with ready ones of the stored template, and reports the rollout as complete. */
export async function pretendRollout(plane: ControlPlane): Promise<void> {
  const { metadata, spec } = deploymentSchema.parse(await plane.mustRequest(DEPLOYMENT_PATH));
  const { replicas, template } = spec;
  await plane.request(`${CORE}/serviceaccounts`, { method: 'POST', body: { metadata: { name: 'coredns' } } });
  await removePods(plane);
  for (let index = 0; index < replicas; index++) {
    const name = `coredns-${index}`;
    const body = { ...template, metadata: { ...template.metadata, name } };
    await plane.mustRequest(`${CORE}/pods`, { method: 'POST', body });
    const status = { conditions: [{ type: 'Ready', status: 'True' }] };
    await plane.mergePatch(`${CORE}/pods/${name}/status`, { status });
  }
  const counts = {
    replicas,
    updatedReplicas: replicas,
    readyReplicas: replicas,
    availableReplicas: replicas,
  };
  await plane.mergePatch(`${DEPLOYMENT_PATH}/status`, {
    status: { observedGeneration: metadata.generation, ...counts },
  });
}
