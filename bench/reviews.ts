// Records what a real API server sends a webhook about the objects that a real kubeadm installed.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { text } from 'node:stream/consumers';
import * as z from 'zod/mini';
import type { ControlPlane } from '../scripts/lab/control-plane.js';
import { CONFIG_MAP_PATH, DEPLOYMENT_PATH } from '../scripts/lab/guarded-cluster.js';
import { COREDNS_REPOSITORY } from '../scripts/lab/objects.js';
import { freePort, LOOPBACK } from '../scripts/lab/ports.js';
import { registerWebhooks } from '../scripts/lab/webhooks.js';
import type { Certificate } from './certificate.js';
import { COUNTER } from './load.js';

export const KUBERNETES = '1.34.3';

/** All are dry runs. A change holds a counter, so no two are alike. */
export interface Reviews {
  readonly resync: string;
  readonly imageChange: string;
  readonly corefileChange: string;
}

export const STOCK_SETTING = 'max_concurrent 1000';
export const COUNTED_SETTING = `max_concurrent ${COUNTER}`;

/** An accepted release, with a digest that ends in these digits. */
export const versionWith = (digits: string): string => `1.12.4@sha256:${digits.padStart(64, '0')}`;

/** Sets the Deployment's image. kubeadm installed 1.12.1. */
export function patchImage(plane: ControlPlane, version: string, { dryRun = true } = {}): Promise<unknown> {
  const containers = [{ name: 'coredns', image: `${COREDNS_REPOSITORY}:v${version}` }];
  return plane.mustRequest(DEPLOYMENT_PATH + (dryRun ? '?dryRun=All' : ''), {
    method: 'PATCH',
    headers: { 'content-type': 'application/strategic-merge-patch+json' },
    body: { spec: { template: { spec: { containers } } } },
  });
}

const uidSchema = z.object({ request: z.object({ uid: z.string() }) });

export async function recordReviews(plane: ControlPlane, { cert, key, ca }: Certificate): Promise<Reviews> {
  let last = '';
  const server = createServer({ cert, key }, (request, response) => {
    void text(request).then((body) => {
      last = body;
      const { uid } = uidSchema.parse(JSON.parse(body)).request;
      const answer = {
        apiVersion: 'admission.k8s.io/v1',
        kind: 'AdmissionReview',
        response: { uid, allowed: true },
      };
      response.setHeader('content-type', 'application/json').end(JSON.stringify(answer));
    });
  });
  const port = await freePort();
  await once(server.listen(port, LOOPBACK), 'listening');
  const registration = await registerWebhooks(plane, { url: `https://${LOOPBACK}:${port}`, ca });
  const reviewOf = async (write: Promise<unknown>) => write.then(() => last);
  try {
    return {
      resync: await reviewOf(patchImage(plane, '1.12.1')),
      imageChange: await reviewOf(patchImage(plane, versionWith(COUNTER))),
      // The new object comes first in a review.
      corefileChange: (await reviewOf(plane.mergePatch(`${CONFIG_MAP_PATH}?dryRun=All`, {}))).replace(
        STOCK_SETTING,
        COUNTED_SETTING,
      ),
    };
  } finally {
    await registration.remove();
    server.close().closeAllConnections();
  }
}
