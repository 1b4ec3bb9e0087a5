// The client supplies addresses and credentials. Its own transport has no deadline and opens a connection
// for every call, so the requests are sent from here.
import http from 'node:http';
import https from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiRequest, ApiResult, KubeApi, StreamRequest } from './api.js';
import { type ApiEndpoint, requestOptionsOf } from './endpoint.js';
import { type CallAttempt, pauseBeforeRetry } from './retry.js';
import { parseLine, readAnswer, readLines } from './response.js';
import { failure, resultOf } from './result.js';

const DEFAULT_DEADLINE_MS = 10_000;
// Working out credentials reads files and may run a plugin.
const CREDENTIALS_LIFETIME_MS = 30_000;
// A watch holds its socket, so a limit on sockets in use would let watches starve the reads.
const POOL = { keepAlive: true, maxFreeSockets: 16 } as const;

type ReadResponse = (response: http.IncomingMessage) => Promise<ApiResult>;

/** The server closed a pooled connection while it was idle. */
class StaleConnection extends Error {}

const isReset = (error: unknown): boolean =>
  error instanceof Error && 'code' in error && (error.code === 'ECONNRESET' || error.code === 'EPIPE');

function open(url: URL, options: https.RequestOptions, body: unknown): Promise<http.IncomingMessage> {
  return new Promise((resolve, reject) => {
    const request = (url.protocol === 'http:' ? http : https).request(url, options, resolve);
    request.on('error', (error) => {
      reject(request.reusedSocket && isReset(error) ? new StaleConnection(error.message) : error);
    });
    request.end(body === undefined ? undefined : JSON.stringify(body));
  });
}

function describeError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.message.trim() || ((error as NodeJS.ErrnoException).code ?? error.name);
}

export class HttpApi implements KubeApi {
  readonly #reload: () => ApiEndpoint | undefined;
  readonly #agents = { 'http:': new http.Agent(POOL), 'https:': new https.Agent(POOL) };
  readonly #closing = new AbortController();
  readonly #calls = new Set<AbortController>();
  #endpoint: ApiEndpoint;
  #credentials: { readonly options: Promise<https.RequestOptions>; readonly expires: number } | undefined;

  /** `reload` reads the configuration again, after the server has refused the credentials. */
  constructor(endpoint: ApiEndpoint, reload: () => ApiEndpoint | undefined) {
    this.#endpoint = endpoint;
    this.#reload = reload;
  }

  get #server(): string {
    return (this.#endpoint.config.getCurrentCluster()?.server ?? '').replace(/\/+$/, '');
  }

  async request(request: ApiRequest): Promise<ApiResult> {
    const controller = new AbortController();
    this.#calls.add(controller);
    try {
      return await this.#call(request, controller, async (response) =>
        resultOf(request, await readAnswer(response)),
      );
    } finally {
      this.#calls.delete(controller);
    }
  }

  async stream(
    { signal, isText, ...rest }: StreamRequest,
    onLine: (value: unknown) => void,
  ): Promise<ApiResult> {
    const request = { ...rest, method: 'GET' } as const;
    const ended = { ok: true, body: undefined, warnings: [] } as const;
    const controller = new AbortController();
    const abort = () => {
      controller.abort();
    };
    const isStopped = () => signal.aborted;
    if (isStopped()) return ended;
    signal.addEventListener('abort', abort);
    this.#calls.add(controller);
    try {
      // Only the opening is retried: a second stream would deliver the same lines again.
      const accepted: http.IncomingMessage[] = [];
      const opening = await this.#call(request, controller, async (response) => {
        if (response.statusCode !== 200) return resultOf(request, await readAnswer(response));
        accepted.push(response);
        return ended;
      });
      for (const response of accepted)
        await readLines(response, (line) => onLine(isText ? line : parseLine(line)));
      return isStopped() ? ended : opening;
    } catch (error) {
      return isStopped() ? ended : this.#failure(request, error);
    } finally {
      signal.removeEventListener('abort', abort);
      this.#calls.delete(controller);
    }
  }

  async transport() {
    return { server: this.#server, options: await this.#currentCredentials().options };
  }

  /** Also ends retries that are waiting, and a credential plugin that is running. */
  close(): void {
    for (const controller of [...this.#calls, this.#closing])
      controller.abort(new Error('the connection was closed'));
    for (const agent of Object.values(this.#agents)) agent.destroy();
  }

  #failure({ method, path }: ApiRequest, error: unknown): ApiResult {
    return failure(undefined, `${method} ${this.#server}${path} failed: ${describeError(error)}`);
  }

  /** Tries until there is a final result. When time runs out, an earlier refusal says more than silence. */
  async #call(request: ApiRequest, controller: AbortController, read: ReadResponse): Promise<ApiResult> {
    const { deadlineMs = DEFAULT_DEADLINE_MS } = request;
    const { signal } = controller;
    const started = performance.now();
    const timer = setTimeout(() => {
      controller.abort(new Error(`no answer within ${Math.round(deadlineMs)} ms`));
    }, deadlineMs);
    const aborted = new Promise<undefined>((resolve) => {
      signal.addEventListener('abort', () => {
        resolve(undefined);
      });
    });
    const attempts: CallAttempt[] = [];
    try {
      while (!signal.aborted) {
        const attempt = await Promise.race([aborted, this.#attempt(request, signal, read)]);
        if (attempt === undefined) break;
        attempts.push(attempt);
        const elapsedMs = performance.now() - started;
        const pauseMs = pauseBeforeRetry(request, attempts, elapsedMs);
        if (pauseMs === undefined || elapsedMs + pauseMs >= deadlineMs) return attempt.result;
        await sleep(pauseMs, undefined, { signal }).catch(() => undefined);
      }
      const refusal = attempts.findLast(({ lost }) => lost === undefined);
      return refusal?.result ?? this.#failure(request, signal.reason);
    } finally {
      clearTimeout(timer);
    }
  }

  async #attempt(request: ApiRequest, signal: AbortSignal, read: ReadResponse): Promise<CallAttempt> {
    const { method, path, body, contentType = 'application/json', accept = 'application/json' } = request;
    const used = this.#currentCredentials();
    try {
      const credentials = await used.options;
      const headers = {
        ...(credentials.headers as http.OutgoingHttpHeaders),
        accept,
        'user-agent': 'coredns-guard',
        ...(body === undefined ? {} : { 'content-type': contentType }),
      };
      const url = new URL(this.#server + path);
      const response = await open(url, { ...credentials, method, headers, signal }, body);
      // The token may have been rotated since it was read.
      if (response.statusCode === 401 && this.#credentials === used) {
        this.#endpoint = this.#reload() ?? this.#endpoint;
        this.#credentials = undefined;
      }
      return { result: await read(response) };
    } catch (error) {
      const result = this.#failure(request, error);
      if (error instanceof StaleConnection) return { result, lost: 'idle' };
      return isReset(error) ? { result, lost: 'in use' } : { result };
    }
  }

  #currentCredentials() {
    if (this.#credentials === undefined || this.#credentials.expires < Date.now()) {
      const credentials = { options: this.#readCredentials(), expires: Date.now() + CREDENTIALS_LIFETIME_MS };
      credentials.options.catch(() => (credentials.expires = 0));
      this.#credentials = credentials;
    }
    return this.#credentials;
  }

  async #readCredentials(): Promise<https.RequestOptions> {
    const options = await requestOptionsOf(this.#endpoint, this.#closing.signal);
    if (this.#endpoint.config.getCurrentCluster()?.proxyUrl) return options;
    return { ...options, agent: this.#agents[this.#server.startsWith('http:') ? 'http:' : 'https:'] };
  }
}
