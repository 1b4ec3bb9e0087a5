// The client supplies addresses and credentials. Its own transport has no deadline and opens a connection
// for every call, so the requests are sent from here.
import http from 'node:http';
import https from 'node:https';
import type { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type { ApiRequest, ApiResult, KubeApi } from './api.js';
import { type Answer, failure, resultOf } from './result.js';

const DEFAULT_DEADLINE_MS = 10_000;
// Working out credentials reads files and may run a plugin.
const CREDENTIALS_LIFETIME_MS = 30_000;
const MAX_RESPONSE_BYTES = 32 * 1024 * 1024;
const POOL = { keepAlive: true, maxSockets: 16, maxFreeSockets: 16 } as const;

class StaleConnection extends Error {}

function warningsOf({ headersDistinct }: http.IncomingMessage): string[] {
  return (headersDistinct.warning ?? []).map((header) =>
    header.replace(/^\d+ \S+ "|"$/g, '').replace(/\\(.)/g, '$1'),
  );
}

function exchange(url: URL, options: https.RequestOptions, body: string | undefined): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const request = (url.protocol === 'http:' ? http : https).request(url, options, (response) => {
      const chunks: Buffer[] = [];
      let size = 0;
      response.on('data', (chunk: Buffer) => {
        size += chunk.length;
        if (size > MAX_RESPONSE_BYTES) response.destroy(new Error('the answer is over 32 MiB'));
        else chunks.push(chunk);
      });
      response.on('error', reject);
      response.on('end', () => {
        resolve({
          status: response.statusCode ?? 0,
          text: Buffer.concat(chunks).toString(),
          warnings: warningsOf(response),
        });
      });
    });
    request.on('error', (error: NodeJS.ErrnoException) => {
      const isStale = request.reusedSocket && (error.code === 'ECONNRESET' || error.code === 'EPIPE');
      reject(isStale ? new StaleConnection(error.message) : error);
    });
    request.end(body);
  });
}

function describeError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.message.trim() || ((error as NodeJS.ErrnoException).code ?? error.name);
}

export class HttpApi implements KubeApi {
  readonly #reload: () => KubeConfig | undefined;
  readonly #agents = { 'http:': new http.Agent(POOL), 'https:': new https.Agent(POOL) };
  #config: KubeConfig;
  #credentials: { readonly options: Promise<https.RequestOptions>; readonly expires: number } | undefined;

  /** `reload` reads the configuration again, after the server has refused the credentials. */
  constructor(config: KubeConfig, reload: () => KubeConfig | undefined) {
    this.#config = config;
    this.#reload = reload;
  }

  get #server(): string {
    return (this.#config.getCurrentCluster()?.server ?? '').replace(/\/+$/, '');
  }

  async request(request: ApiRequest): Promise<ApiResult> {
    const { method, path, deadlineMs = DEFAULT_DEADLINE_MS } = request;
    const controller = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    const deadline = new Promise<never>((_, reject) => {
      timer = setTimeout(() => {
        reject(new Error(`no answer within ${Math.round(deadlineMs)} ms`));
        controller.abort();
      }, deadlineMs);
    });
    try {
      return resultOf(
        request,
        await Promise.race([deadline, this.#sendWithRetry(request, controller.signal)]),
      );
    } catch (error) {
      return failure(undefined, `${method} ${this.#server}${path} failed: ${describeError(error)}`);
    } finally {
      clearTimeout(timer);
    }
  }

  close(): void {
    for (const agent of Object.values(this.#agents)) agent.destroy();
  }

  async #sendWithRetry(request: ApiRequest, signal: AbortSignal): Promise<Answer> {
    const used = this.#currentCredentials();
    const answer = await this.#send(request, await used.options, signal);
    if (answer.status !== 401) return answer;
    // The token may have been rotated since it was read.
    if (this.#credentials === used) {
      this.#config = this.#reload() ?? this.#config;
      this.#credentials = undefined;
    }
    return this.#send(request, await this.#currentCredentials().options, signal);
  }

  async #send(request: ApiRequest, credentials: https.RequestOptions, signal: AbortSignal): Promise<Answer> {
    const { method, path, body, contentType = 'application/json' } = request;
    const headers = {
      ...(credentials.headers as http.OutgoingHttpHeaders),
      accept: 'application/json',
      'user-agent': 'coredns-guard',
      ...(body === undefined ? {} : { 'content-type': contentType }),
    };
    const text = body === undefined ? undefined : JSON.stringify(body);
    // After a restart of the server, every pooled connection may be dead.
    for (let attempt = 0; ; attempt++) {
      try {
        return await exchange(
          new URL(this.#server + path),
          { ...credentials, method, headers, signal },
          text,
        );
      } catch (error) {
        if (!(error instanceof StaleConnection) || attempt > POOL.maxSockets) throw error;
      }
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
    const options: https.RequestOptions = { headers: {} };
    await this.#config.applyToHTTPSOptions(options);
    const headers = Object.entries(options.headers ?? {}).map(
      ([name, value]) => [name, String(value).trim()] as const,
    );
    const pooled = this.#agents[this.#server.startsWith('http:') ? 'http:' : 'https:'];
    const agent = this.#config.getCurrentCluster()?.proxyUrl ? options.agent : pooled;
    return { ...options, headers: Object.fromEntries(headers), agent };
  }
}
