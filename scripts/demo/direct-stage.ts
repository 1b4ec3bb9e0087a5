// Without the Kubernetes programs, this plays the API server's part and calls the HTTPS webhooks itself.
import { randomUUID } from 'node:crypto';
import { applyPatch, type Patch } from 'rfc6902';
import { z } from 'zod';
import { startGuard, type Guard } from '../lab/guard.js';
import { send } from '../lab/http.js';
import { ObjectStore, resourceOf } from './object-store.js';
import { describeContainer, type Manifest, type Result, type Stage, type Write } from './stage.js';

const reviewAnswer = z.object({
  response: z.object({
    allowed: z.boolean(),
    status: z.object({ code: z.number(), message: z.string() }).optional(),
    warnings: z.array(z.string()).default([]),
    patch: z.string().optional(),
  }),
});

export async function directStage(): Promise<Stage> {
  const store = await ObjectStore.start();
  return {
    description: 'The same writes go straight to the HTTPS webhook, which reads a stand-in for the cluster.',
    async perform(write) {
      store.reset(write.live);
      const guard = await startGuard({ policy: write.policy, kubeconfig: store.kubeconfig });
      try {
        return await apply(guard, store, write);
      } finally {
        await guard.stop();
      }
    },
    close: () => store.stop(),
  };
}

async function apply(guard: Guard, store: ObjectStore, { objects }: Write): Promise<Result> {
  const lines: string[] = [];
  const warnings: string[] = [];
  let denial: string | undefined;

  for (const manifest of objects) {
    const answer = await admit(guard, store, manifest);
    lines.push(`POST /mutate, /validate: ${manifest.kind} ${manifest.metadata.name}`);
    lines.push(...answer.warnings.map((warning) => `Warning: ${warning}`));
    lines.push(
      answer.status === undefined ? 'Allowed' : `Denied (${answer.status.code}): ${answer.status.message}`,
    );
    warnings.push(...answer.warnings);
    if (!answer.allowed) denial = answer.status?.message ?? '';
  }
  return {
    verdict: { result: denial === undefined ? 'admitted' : 'denied', message: denial ?? '', warnings },
    printed: lines.join('\n'),
    stored: describeContainer(store.deployment()),
  };
}

async function admit(guard: Guard, store: ObjectStore, manifest: Manifest) {
  const object = store.withDefaults(manifest);
  const oldObject = store.find(manifest);

  const mutation = await review(guard, '/mutate', object, oldObject);
  if (mutation.patch !== undefined) {
    applyPatch(object, JSON.parse(Buffer.from(mutation.patch, 'base64').toString()) as Patch);
  }
  const validation = await review(guard, '/validate', object, oldObject);
  if (validation.allowed) store.put(object);
  return { ...validation, warnings: [...mutation.warnings, ...validation.warnings] };
}

async function review(guard: Guard, path: string, object: Manifest, oldObject: Manifest | undefined) {
  const { group, resource } = resourceOf(object);
  const request = {
    uid: randomUUID(),
    kind: { group, version: 'v1', kind: object.kind },
    resource: { group, version: 'v1', resource },
    name: object.metadata.name,
    namespace: object.metadata.namespace,
    operation: oldObject === undefined ? 'CREATE' : 'UPDATE',
    userInfo: { username: 'admin', groups: ['system:masters'] },
    object,
    oldObject: oldObject ?? null,
  };
  const body = { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request };
  const { status, text } = await send(guard.url + path, { method: 'POST', body, ca: guard.ca });
  if (status !== 200) throw new Error(`POST ${path} gave ${status}: ${text}`);
  return reviewAnswer.parse(JSON.parse(text)).response;
}
