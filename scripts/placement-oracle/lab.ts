// A real API server, scheduler and controllers. The nodes are objects only, so pods are placed and never run.
import { z } from 'zod';
import { ControlPlane } from '../lab/control-plane.js';
import { Child } from '../lab/process.js';
import { program, type ProgramSpec } from '../lab/programs.js';
import { waitFor } from '../lab/wait.js';
import type { PlacementTrial } from './generate.js';

export const PROGRAMS: ProgramSpec[] = [
  'etcd',
  'kube-apiserver',
  'kube-scheduler',
  'kube-controller-manager',
];

export interface Manifest {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string | undefined };
}

const podStatus = z.object({
  status: z.object({ conditions: z.array(z.object({ type: z.string(), status: z.string() })).default([]) }),
});

export function collectionOf({ apiVersion, kind, metadata: { namespace } }: Manifest): string {
  const resource = `${kind.toLowerCase()}${kind.endsWith('s') ? 'es' : 's'}`;
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/${namespace ? `namespaces/${namespace}/` : ''}${resource}`;
}

export const pathOf = (manifest: Manifest): string => `${collectionOf(manifest)}/${manifest.metadata.name}`;

export class SchedulingLab {
  readonly #children: Child[] = [];

  private constructor(readonly plane: ControlPlane) {}

  static async start(): Promise<SchedulingLab> {
    const lab = new SchedulingLab(await ControlPlane.start());
    const flags = [
      `--kubeconfig=${lab.plane.kubeconfig}`,
      '--leader-elect=false',
      '--secure-port=0',
      '--kube-api-qps=500',
      '--kube-api-burst=500',
    ];
    const controllers = '--controllers=serviceaccount,resourcequota,clusterrole-aggregation';
    lab.#children.push(
      new Child(await program('kube-scheduler'), flags),
      new Child(await program('kube-controller-manager'), [...flags, controllers]),
    );
    return lab;
  }

  async stop(): Promise<void> {
    await Promise.all(this.#children.map((child) => child.stop()));
    await this.plane.stop();
  }

  create(manifest: Manifest): Promise<unknown> {
    return this.plane.mustRequest(collectionOf(manifest), { method: 'POST', body: manifest });
  }

  async createNamespace(name: string): Promise<void> {
    await this.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
    const account = `/api/v1/namespaces/${name}/serviceaccounts/default`;
    await waitFor(`an account in ${name}`, async () => (await this.plane.request(account)).status === 200);
  }

  /** Admission taints a new node as not ready. */
  async createNode(node: PlacementTrial['nodes'][number]): Promise<void> {
    await this.create(node);
    await this.plane.mergePatch(pathOf(node), { spec: node.spec });
  }

  /** Whether a pod is admitted and then given a node. */
  async places(pod: Manifest): Promise<boolean> {
    const { status, text } = await this.plane.request(collectionOf(pod), { method: 'POST', body: pod });
    if (status === 403 || (status === 422 && text.includes('must be less than or equal to'))) return false;
    if (status !== 201) throw new Error(`${pathOf(pod)} gave ${status}: ${text}`);
    const scheduled = await waitFor(`the scheduler to look at ${pathOf(pod)}`, async () => {
      const { conditions } = podStatus.parse(await this.plane.mustRequest(pathOf(pod))).status;
      return conditions.find(({ type }) => type === 'PodScheduled') ?? false;
    });
    return scheduled.status === 'True';
  }
}
