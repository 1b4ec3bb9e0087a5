// The user's logins, where Docker and Podman keep them (containers-auth.json(5), docker-credential-helpers).
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { DOCKER_HUB } from '../image/reference.js';
import { readText } from '../manifests/read-text.js';
import { printable } from '../text/printable.js';
import { parseJson } from './json.js';
import { codeOf, RegistryError } from './transport.js';

export type Login =
  | { readonly kind: 'password'; /** `USER:PASSWORD` in base64. */ readonly basic: string }
  /** A token service takes it in exchange for a token. */
  | { readonly kind: 'identity-token'; readonly token: string }
  | { readonly kind: 'registry-token'; readonly token: string };

const HELPER_SECONDS = 30;
const DOCKER_HUB_LOGIN = 'https://index.docker.io/v1/';

const optionalText = z.nullish(z.string());
const entrySchema = z.object({
  auth: optionalText,
  username: optionalText,
  password: optionalText,
  identitytoken: optionalText,
  registrytoken: optionalText,
});
const fileSchema = z.object({
  auths: z.nullish(z.record(z.string(), entrySchema)),
  credHelpers: z.nullish(z.record(z.string(), z.string())),
  credsStore: optionalText,
});
const helperSchema = z.object({ Username: z.string(), Secret: z.string() });

/** Those that a variable names come first. */
function loginFiles(): string[] {
  const { REGISTRY_AUTH_FILE, DOCKER_CONFIG, XDG_RUNTIME_DIR, XDG_CONFIG_HOME } = process.env;
  const inFolder = (folder: string | undefined, file: string) => (folder ? [join(folder, file)] : []);
  return [
    ...(REGISTRY_AUTH_FILE ? [REGISTRY_AUTH_FILE] : []),
    ...inFolder(DOCKER_CONFIG, 'config.json'),
    ...inFolder(XDG_RUNTIME_DIR, 'containers/auth.json'),
    ...inFolder(XDG_CONFIG_HOME || join(homedir(), '.config'), 'containers/auth.json'),
    ...inFolder(DOCKER_CONFIG ? undefined : homedir(), '.docker/config.json'),
  ].filter((file) => existsSync(file));
}

/** Docker's keys may be URLs, whose path means nothing. Podman's may name a part of a registry. */
function nameOfKey(key: string): string {
  const name = key.replace(/^https?:\/\/([^/]*).*/, '$1').replace(/\/$/, '');
  return name.toLowerCase().replace(/^(index|registry-1)\.docker\.io/, DOCKER_HUB);
}

function longestMatch<Value>(entries: Record<string, Value> | null | undefined, repository: string) {
  return Object.entries(entries ?? {})
    .map(([key, value]) => ({ name: nameOfKey(key), value }))
    .filter(({ name }) => `${repository.toLowerCase()}/`.startsWith(`${name}/`))
    .sort((a, b) => b.name.length - a.name.length)[0]?.value;
}

const withPassword = (user: string, password: string): Login => ({
  kind: 'password',
  basic: Buffer.from(`${user}:${password}`).toString('base64'),
});

function fromEntry(entry: z.output<typeof entrySchema> = {}): Login | undefined {
  if (entry.registrytoken) return { kind: 'registry-token', token: entry.registrytoken };
  if (entry.identitytoken) return { kind: 'identity-token', token: entry.identitytoken };
  if (entry.auth) return { kind: 'password', basic: entry.auth.replace(/\s/g, '') };
  return entry.username ? withPassword(entry.username, entry.password ?? '') : undefined;
}

function fromHelper(helper: string, host: string, file: string): Login | undefined {
  const program = `docker-credential-${helper}`;
  const { status, stdout, error } = spawnSync(program, ['get'], {
    input: host === DOCKER_HUB ? DOCKER_HUB_LOGIN : host,
    encoding: 'utf8',
    timeout: HELPER_SECONDS * 1000,
    killSignal: 'SIGKILL',
  });
  const answer = status === 0 ? parseJson(helperSchema, stdout) : undefined;
  if (answer?.Username === '<token>') return { kind: 'identity-token', token: answer.Secret };
  if (answer) return answer.Secret ? withPassword(answer.Username, answer.Secret) : undefined;
  // The protocol's one way to say that there is no login.
  if (status !== null && stdout.includes('credentials not found')) return undefined;
  const cause =
    codeOf(error) === 'ENOENT'
      ? 'is not on PATH. Install it, or take it out of that file'
      : `gave no login for ${host}. To see why, run it with the argument get, and the host as its input`;
  throw new RegistryError(`${printable(program)}, which ${printable(file)} names, ${cause}.`);
}

/** `repository` is a normalised name, with its host. */
export function loginFor(host: string, repository: string): Login | undefined {
  for (const file of loginFiles()) {
    const config = parseJson(fileSchema, readText(file).trim() || '{}');
    if (config === undefined)
      throw new RegistryError(
        `${printable(file)} is not a valid file of logins. Mend its JSON, or remove it and log in again.`,
      );
    const helper = longestMatch(config.credHelpers, repository) ?? config.credsStore;
    const login =
      (helper ? fromHelper(helper, host, file) : undefined) ??
      fromEntry(longestMatch(config.auths, repository));
    if (login) return login;
  }
  return undefined;
}
