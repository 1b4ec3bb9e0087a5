// The few reads of the OCI distribution specification that tell whether an image is there.
import { createHash } from 'node:crypto';
import * as z from 'zod/mini';
import { DOCKER_HUB, isTag } from '../image/reference.js';
import { entryOf } from '../text/maps.js';
import { authorizationFor, isRefusal } from './authorization.js';
import { loginFor } from './credentials.js';
import { parseJson } from './json.js';
import {
  type Call,
  codeOf,
  isLoopback,
  isNotTls,
  RegistryError,
  type Reply,
  Transport,
  type TransportOptions,
} from './transport.js';

/** With fewer, a registry may answer 404, or hand out one platform's manifest under another digest. */
const MANIFEST_TYPES = [
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
  'application/vnd.docker.distribution.manifest.v2+json',
].join(', ');

const MAX_TAGS = 10_000;
const MAX_PAGES = 1000;

const tagsSchema = z.object({ tags: z.nullable(z.array(z.string())) });
const catalogSchema = z.object({ repositories: z.array(z.string()) });

/** Asks once for each key. */
function remembering<Value>(ask: (key: string) => Value): (key: string) => Value {
  const known = new Map<string, Value>();
  return (key) => entryOf(known, key, () => ask(key));
}

export interface Content {
  readonly digest: string;
  readonly body: Buffer;
}

/** One repository of a registry. A read gives undefined for what is not there, and throws `RegistryError`. */
export class Repository {
  readonly host: string;
  readonly #path: string;
  readonly #transport: Transport;
  readonly #origin: Promise<string>;
  readonly #login = remembering((name) => loginFor(this.host, name));
  #authorization: Promise<string | undefined> | undefined;

  constructor(
    readonly name: string,
    transport: Transport,
    originOf: (host: string) => Promise<string>,
  ) {
    this.host = name.slice(0, name.indexOf('/'));
    this.#path = name.slice(this.host.length + 1);
    this.#transport = transport;
    this.#origin = originOf(this.host);
  }

  /** By tag or by digest. */
  readonly manifest = remembering((reference) =>
    this.#content('manifests', reference, { accept: MANIFEST_TYPES }),
  );

  readonly blob = remembering((digest) => this.#content('blobs', digest));

  readonly hasBlob = remembering(async (digest) => {
    const url = await this.#url(`${this.#path}/blobs/${digest}`);
    const reply = await this.#ask({ url, method: 'HEAD' });
    // The registry has found it and sent us to its storage, whose signed address may serve only GET.
    return (reply.url.origin !== url.origin && isRefusal(reply)) || this.#ifThere(reply) !== undefined;
  });

  async tags(): Promise<string[] | undefined> {
    const tags = new Set<string>();
    let url: URL | null = await this.#url(`${this.#path}/tags/list`);
    for (let page = 0; url !== null; page++) {
      const reply = this.#ifThere(await this.#ask({ url }));
      if (reply === undefined && page === 0) return undefined;
      const listed = reply && parseJson(tagsSchema, reply.body);
      if (!reply || !listed) throw this.nonsense('a list of tags');
      for (const tag of listed.tags ?? []) tags.add(tag);
      if (tags.size > MAX_TAGS || page >= MAX_PAGES)
        throw new RegistryError(
          `${this.name} has over ${MAX_TAGS} tags or ${MAX_PAGES} pages of them, which is the limit.`,
        );
      const [, next] = /<([^<>]*)>[^,<]*rel="?next\b/.exec(reply.header('link')) ?? [];
      url = next === undefined ? null : URL.parse(next, reply.url.href);
    }
    return [...tags].filter(isTag);
  }

  /** The first of the registry's repositories. Few registries let a user list them. */
  async neighbours(): Promise<string[]> {
    const { body } = await this.#ask({ url: await this.#url('_catalog?n=1000') });
    return parseJson(catalogSchema, body)?.repositories ?? [];
  }

  nonsense(expected: string): RegistryError {
    return new RegistryError(
      `${this.host} did not answer with ${expected} for ${this.#path}. Check that it is a container registry.`,
    );
  }

  async #url(path: string): Promise<URL> {
    return new URL(`/v2/${path}`, await this.#origin);
  }

  async #content(kind: string, reference: string, headers?: Call['headers']): Promise<Content | undefined> {
    const url = await this.#url(`${this.#path}/${kind}/${reference}`);
    const body = this.#ifThere(await this.#ask({ url, headers }))?.body;
    if (body === undefined) return undefined;
    const algorithm = isTag(reference) ? 'sha256' : reference.slice(0, reference.indexOf(':'));
    const digest = `${algorithm}:${createHash(algorithm).update(body).digest('hex')}`;
    if (!isTag(reference) && digest !== reference) throw this.nonsense(`the content of ${reference}`);
    return { digest, body };
  }

  #ifThere(reply: Reply): Reply | undefined {
    const { status, url } = reply;
    if (status === 200) return reply;
    if (status === 404) return undefined;
    if (!isRefusal(reply))
      throw new RegistryError(`${url.host} answered ${status} for ${this.#path}. Try again, or see its log.`);
    const login = this.#login(this.name) ? 'Your login was not accepted' : 'No login for it was found';
    throw new RegistryError(
      `${url.host} refuses access to ${this.#path} (${status}). ${login}: run docker login ${this.host}. Some registries also answer so for a path that they do not have.`,
    );
  }

  /** Only the registry itself gets the login, and only its own challenge is answered. */
  async #ask(call: Call): Promise<Reply> {
    const origin = await this.#origin;
    if (call.url.origin !== origin) return this.#transport.send(call);
    const used = this.#authorization;
    const reply = await this.#transport.send({ ...call, authorization: await used });
    if (reply.status !== 401 || reply.url.origin !== origin) return reply;
    // Calls that were refused together share one new token.
    if (this.#authorization === used) {
      const scope = `repository:${this.#path}:pull`;
      this.#authorization = authorizationFor(reply, scope, this.#login(this.name), this.#transport);
    }
    const authorization = await this.#authorization;
    return authorization === undefined ? reply : this.#transport.send({ ...call, authorization });
  }
}

/** As with Docker, a registry on loopback may speak either. */
async function originOf(host: string, transport: Transport): Promise<string> {
  const address = host === DOCKER_HUB ? 'registry-1.docker.io' : host;
  const [secure, plain] = [URL.parse(`https://${address}/v2/`), URL.parse(`http://${address}/v2/`)];
  if (secure === null || plain === null)
    throw new RegistryError(`${host} is not a host with an optional port.`);
  if (transport.plainHttp) return plain.origin;
  if (!isLoopback(secure)) return secure.origin;
  try {
    await transport.send({ url: secure });
    return secure.origin;
  } catch (error) {
    const { cause } = error as Error;
    if (isNotTls(cause) || /^ECONN/.test(codeOf(cause))) return plain.origin;
    throw error;
  }
}

/** By normalised name, such as `docker.io/coredns/coredns`. */
export type Registries = (name: string) => Repository;

export async function withRegistries<Result>(
  options: TransportOptions,
  work: (registries: Registries) => Promise<Result>,
): Promise<Result> {
  const transport = new Transport(options);
  const origins = remembering((host) => originOf(host, transport));
  try {
    return await work(remembering((name) => new Repository(name, transport, origins)));
  } finally {
    await transport.close();
  }
}
