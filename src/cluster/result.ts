import { STATUS_CODES } from 'node:http';
import { valueAt } from '../kube/fields.js';
import { printable } from '../text/printable.js';
import type { ApiRequest, ApiResult } from './api.js';

export const MAX_REASON_LENGTH = 600;

export interface HttpAnswer {
  readonly status: number;
  readonly text: string;
  readonly warnings: readonly string[];
  readonly retryAfterMs?: number | undefined;
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const RESOURCE_PATH = /^\/(?:api|apis\/([^/]+))\/[^/]+\/(?:namespaces\/([^/]+)\/)?([^/?]+)(\/[^/?]+)?/;
const WRITE_VERBS = { POST: 'create', PUT: 'update', PATCH: 'patch', DELETE: 'delete' } as const;

/** In RBAC's words, such as `list deployments.apps in kube-system`. */
function permissionFor({ method, path }: ApiRequest): string {
  const [, group, namespace, resource, name] = RESOURCE_PATH.exec(path) ?? [];
  if (resource === undefined) return `get ${path}`;
  const collectionVerb = /[?&]watch=(1|true)/.test(path) ? 'watch' : 'list';
  const readVerb = name === undefined ? collectionVerb : 'get';
  const verb = method === 'GET' ? readVerb : WRITE_VERBS[method];
  return `${verb} ${resource}${group ? `.${group}` : ''}${namespace ? ` in ${namespace}` : ''}`;
}

export const failure = (status: number | undefined, reason: string, retryAfterMs?: number) => ({
  ok: false as const,
  status,
  reason: printable(reason, MAX_REASON_LENGTH),
  ...(retryAfterMs === undefined ? {} : { retryAfterMs }),
});

export function resultOf(
  request: ApiRequest,
  { status, text, warnings, retryAfterMs }: HttpAnswer,
): ApiResult {
  const body = parseJson(text);
  const answered = `${request.method} ${request.path} answered ${status}`;
  if (status >= 200 && status < 300) {
    return body === undefined
      ? failure(status, `${answered}, but not with JSON`)
      : { ok: true, body, warnings, size: text.length };
  }
  const message = valueAt(body, ['message']);
  const cause = typeof message === 'string' ? message : (STATUS_CODES[status] ?? '');
  // A proxy in front of the API server may refuse without saying what is missing.
  const permission = status === 403 ? ` (it needs permission to ${permissionFor(request)})` : '';
  const result = failure(status, `${answered}${permission}: ${cause}`, retryAfterMs);
  return { ...result, message: printable(cause, MAX_REASON_LENGTH) };
}
