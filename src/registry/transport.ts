// HTTP towards registries and their token services, with limits on time, size, redirects and retries.
import { X509Certificate } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSecureContext, rootCertificates } from 'node:tls';
import pLimit from 'p-limit';
import { Agent, type Dispatcher, Pool, ProxyAgent, request } from 'undici';
import { proxyFromEnvironment } from '../cluster/proxy.js';
import { readText } from '../manifests/read-text.js';
import { InputError, messageOf } from '../text/errors.js';
import { entryOf } from '../text/maps.js';
import { printable } from '../text/printable.js';

export interface TransportOptions {
  readonly registryCa?: readonly string[] | undefined;
  readonly plainHttp?: boolean | undefined;
}

export interface Call {
  readonly url: URL;
  readonly method?: 'GET' | 'HEAD' | 'POST';
  readonly headers?: Readonly<Record<string, string>>;
  /** These two go to the origin of `url`, and to no other. */
  readonly authorization?: string | undefined;
  readonly body?: string;
}

export interface Reply {
  /** After redirects. */
  readonly url: URL;
  readonly status: number;
  readonly body: Buffer;
  header(name: string): string;
}

/** No verdict on an image can be given. Its message never holds a server's own words, which may echo a secret. */
export class RegistryError extends InputError {}

const ANSWER_SECONDS = 10;
/** The size that the distribution specification lets a registry refuse a manifest at. */
const MAX_BODY_MIB = 4;
const MAX_REDIRECTS = 5;
const PARALLEL_CALLS = 8;
const FIRST_PAUSE_MS = 250;
const MAX_PAUSES_MS = 10_000;

const REDIRECTS = [301, 302, 303, 307, 308];
const TOO_MANY_REQUESTS = 429;

export const isLoopback = ({ hostname }: URL): boolean =>
  hostname === 'localhost' || hostname === '[::1]' || /^127(\.\d+){3}$/.test(hostname);

export const codeOf = (error: unknown): string => String((error as { code?: unknown } | undefined)?.code);

export const isNotTls = (error: unknown): boolean =>
  /^(ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG)|EPROTO)$/.test(codeOf(error));

function causeOf(error: unknown): string {
  const code = codeOf(error);
  if (isNotTls(error)) return 'it does not speak TLS. If it serves plain HTTP, add --plain-http';
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') return 'its certificate is for another name';
  if (/SELF_SIGNED|UNABLE_TO_(GET|VERIFY)/.test(code))
    return 'its certificate is not trusted. Give its CA with --registry-ca FILE';
  if (code === 'ECONNREFUSED') return 'the connection was refused. Check the host and the port';
  if (code === 'ENOTFOUND' || code === 'EAI_AGAIN') return 'its name does not resolve';
  if (code === 'UND_ERR_RES_EXCEEDED_MAX_SIZE')
    return `its answer is over ${MAX_BODY_MIB} MiB, which is the limit`;
  if (error instanceof Error && error.name === 'HTTPParserError') return 'its answer is not HTTP';
  return printable(messageOf(error) || code);
}

function certificatesIn(file: string): string {
  const text = readText(file);
  try {
    new X509Certificate(text);
    return text;
  } catch {
    throw new InputError(`--registry-ca ${printable(file)} holds no certificate. Give the CA in PEM form.`);
  }
}

function pauseOf(reply: Reply, attempt: number): number {
  const asked = reply.header('retry-after');
  const wanted = /^\d+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now();
  return Math.max(wanted || 0, FIRST_PAUSE_MS * 2 ** attempt);
}

export class Transport {
  readonly plainHttp: boolean;
  readonly #tls;
  readonly #dispatchers = new Map<string | undefined, Dispatcher>();
  readonly #inTurn = pLimit(PARALLEL_CALLS);
  readonly #closed = new AbortController();

  constructor({ registryCa = [], plainHttp = false }: TransportOptions) {
    this.plainHttp = plainHttp;
    const ca = registryCa.length === 0 ? undefined : [...registryCa.map(certificatesIn), ...rootCertificates];
    // Go trusts every certificate that it is given. Without the flag, Node trusts only a root.
    this.#tls = { secureContext: createSecureContext({ ca, allowPartialTrustChain: true }) };
    setMaxListeners(0, this.#closed.signal);
  }

  send(call: Call): Promise<Reply> {
    return this.#inTurn(() => this.#follow(call));
  }

  /** Ends the calls that are under way too. */
  async close(): Promise<void> {
    this.#closed.abort();
    await Promise.all([...this.#dispatchers.values()].map((each) => each.destroy()));
  }

  async #follow(first: Call): Promise<Reply> {
    let call = first;
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      const reply = await this.#patiently(call);
      if (!REDIRECTS.includes(reply.status)) return reply;
      const url = URL.parse(reply.header('location'), call.url.href);
      if (url === null) break;
      call =
        url.origin === first.url.origin
          ? { ...first, url }
          : { ...first, url, authorization: undefined, body: undefined };
    }
    throw new RegistryError(`cannot ask ${first.url.host}: its redirects lead nowhere.`);
  }

  /** The pause holds its turn, which slows the other calls down too. */
  async #patiently(call: Call): Promise<Reply> {
    for (let attempt = 0, paused = 0; ; attempt++) {
      const reply = await this.#once(call);
      if (reply.status !== TOO_MANY_REQUESTS) return reply;
      const pause = pauseOf(reply, attempt);
      paused += pause;
      if (paused > MAX_PAUSES_MS)
        throw new RegistryError(
          `cannot ask ${call.url.host}: it answers 429, too many requests. Log in, or try later.`,
        );
      await sleep(pause, undefined, { signal: this.#closed.signal });
    }
  }

  async #once({ url, method = 'GET', headers, authorization, body }: Call): Promise<Reply> {
    this.#closed.signal.throwIfAborted();
    if (url.protocol !== 'https:' && !this.plainHttp && !isLoopback(url))
      throw new RegistryError(
        `the registry points to ${url.host} without TLS. To allow that, add --plain-http.`,
      );
    const proxy = proxyFromEnvironment(url, process.env);
    const signal = AbortSignal.timeout(ANSWER_SECONDS * 1000);
    try {
      const response = await request(url, {
        method,
        body,
        headers: { 'user-agent': 'coredns-guard', ...headers, authorization },
        dispatcher: this.#dispatcherFor(proxy),
        signal,
      });
      const header = (name: string) => [response.headers[name] ?? []].flat().join(', ');
      return {
        url,
        status: response.statusCode,
        header,
        body: Buffer.from(await response.body.arrayBuffer()),
      };
    } catch (cause) {
      const route =
        proxy === undefined ? '' : ` through the proxy ${URL.parse(proxy)?.host ?? 'in the environment'}`;
      const why = signal.aborted ? `it gave no answer in ${ANSWER_SECONDS} s` : causeOf(cause);
      throw new RegistryError(`cannot ask ${url.host}${route}: ${why}.`, { cause });
    }
  }

  #dispatcherFor(proxy: string | undefined): Dispatcher {
    const maxResponseSize = MAX_BODY_MIB * 2 ** 20;
    const tls = { ...this.#tls, timeout: ANSWER_SECONDS * 1000 };
    return entryOf(this.#dispatchers, proxy, () =>
      proxy === undefined
        ? new Agent({ connect: tls, maxResponseSize })
        : new ProxyAgent({
            uri: proxy,
            requestTls: tls,
            proxyTls: tls,
            proxyTunnel: false,
            // A request's signal does not end the wait for its tunnel.
            clientFactory: (origin, options) => new Pool(origin, { ...options, headersTimeout: tls.timeout }),
            maxResponseSize,
          }),
    );
  }
}
