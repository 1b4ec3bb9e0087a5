import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { text } from 'node:stream/consumers';

export interface HttpOptions {
  readonly method?: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** Sent as JSON. */
  readonly body?: unknown;
  /** The certificate to trust. Node's own `fetch` cannot be given one. */
  readonly ca?: string;
  readonly timeoutMs?: number;
}

export interface HttpAnswer {
  readonly status: number;
  readonly text: string;
}

const DEFAULT_TIMEOUT_MS = 30_000;

export async function send(url: string, options: HttpOptions = {}): Promise<HttpAnswer> {
  const { method = 'GET', body, ca, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const headers = { 'content-type': 'application/json', ...options.headers };
  const request = url.startsWith('https:') ? httpsRequest : httpRequest;
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { method, headers, ca, agent: false, signal: AbortSignal.timeout(timeoutMs) }, resolve)
      .on('error', reject)
      .end(body === undefined ? undefined : JSON.stringify(body));
  });
  return { status: response.statusCode ?? 0, text: await text(response) };
}

/** False too while nothing listens there yet. */
export function answersOk(url: string, options?: HttpOptions): Promise<boolean> {
  return send(url, options).then(
    ({ status }) => status === 200,
    () => false,
  );
}
