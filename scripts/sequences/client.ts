// Writes as kubectl would send them, over connections that stay open: a run makes tens of thousands.
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { BREAK_GLASS_ANNOTATION } from '../../src/kube/break-glass.js';
import { valueAt } from '../../src/kube/fields.js';
import type { ControlPlane } from '../lab/control-plane.js';
import type { Verdict } from '../lab/verdict.js';
import { type Kind, manifestOf, podTemplateOf, type Setup, STOCK } from './pool.js';

export interface Call {
  readonly method: 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly body?: object;
  readonly headers?: Readonly<Record<string, string>>;
}

export interface Reply extends Verdict {
  /** What the API server stored. */
  readonly object: unknown;
}

const COLLECTIONS = {
  Deployment: '/apis/apps/v1/namespaces/kube-system/deployments',
  ConfigMap: '/api/v1/namespaces/kube-system/configmaps',
  Service: '/api/v1/namespaces/kube-system/services',
};

export const pathOf = (kind: Kind): string => `${COLLECTIONS[kind]}/${manifestOf(kind, STOCK).metadata.name}`;

/** A second webhook refuses every write that has this label, whatever the guard says. */
export const VETOED = { 'lab.coredns-guard.io/vetoed': 'true' };

interface WriteOptions {
  readonly exists: boolean;
  readonly breakGlass?: string;
  readonly isVetoed?: boolean;
}

export function writeCall(kind: Kind, setup: Setup, options: WriteOptions): Call {
  const manifest = manifestOf(kind, setup);
  const annotations = { [BREAK_GLASS_ANNOTATION]: options.breakGlass };
  const metadata = { ...manifest.metadata, annotations, ...(options.isVetoed && { labels: VETOED }) };
  const body = { ...manifest, metadata };
  return options.exists
    ? { method: 'PUT', path: pathOf(kind), body }
    : { method: 'POST', path: COLLECTIONS[kind], body };
}

/** The request of `kubectl rollout undo` (kubectl, pkg/polymorphichelpers/rollback.go, getDeploymentPatch). */
export function undoCall(setup: Setup, annotations: unknown): Call {
  const body = [
    { op: 'replace', path: '/spec/template', value: podTemplateOf(setup) },
    { op: 'replace', path: '/metadata/annotations', value: annotations },
  ];
  const headers = { 'content-type': 'application/json-patch+json', 'user-agent': 'kubectl/v1.34.3' };
  return { method: 'PATCH', path: pathOf('Deployment'), body, headers };
}

function resultOf(status: number, message: string): Verdict['result'] {
  if (status < 300) return 'admitted';
  if (status === 403 && message.includes('denied the request')) return 'denied';
  if (status === 500 && message.includes('failed calling webhook')) return 'failed';
  throw new Error(`The API server answered ${status}: ${message}`);
}

// The API server reserves a new Service's address before it calls webhooks, so a rival create holds it briefly.
const ADDRESS_HELD = 'provided IP is already allocated';
const ADDRESS_RETRIES = 100;
const ADDRESS_RETRY_MS = 100;

export class Client {
  readonly #plane: ControlPlane;
  readonly #agent: Agent;

  constructor(plane: ControlPlane) {
    this.#plane = plane;
    this.#agent = new Agent({ keepAlive: true, ca: readFileSync(plane.caFile) });
  }

  /** No webhook is called for the administrator. */
  async send(call: Call, user = 'admin', retries = ADDRESS_RETRIES): Promise<Reply> {
    const { method, path, body, headers: own } = call;
    const headers = {
      authorization: `Bearer ${this.#plane.tokenOf(user)}`,
      'content-type': 'application/json',
      'user-agent': 'sequences',
      ...own,
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(this.#plane.url + path, { method, headers, agent: this.#agent }, resolve)
        .on('error', reject)
        .end(body && JSON.stringify(body));
    });
    const object = await json(response);
    const text = valueAt(object, ['message']);
    const message = typeof text === 'string' ? text : '';
    if (retries > 0 && message.includes(ADDRESS_HELD)) {
      await sleep(ADDRESS_RETRY_MS);
      return this.send(call, user, retries - 1);
    }
    const warnings = response.headersDistinct.warning ?? [];
    return { result: resultOf(response.statusCode ?? 0, message), message, warnings, object };
  }

  stop(): void {
    this.#agent.destroy();
  }
}
