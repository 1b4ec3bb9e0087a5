// One cluster and one user of a kubeconfig, as the options of an HTTP request. The client reads their fields.
// What is here, it does otherwise than kubectl (client-go, tools/clientcmd), and a test holds the two together.
import type { OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { resolve } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import * as z from 'zod/mini';
import { listOfItems, maybe, optionalText } from '../kube/fields.js';
import { dottedPath } from '../text/schema-wording.js';
import { ExecPlugin, execSchema } from './exec-plugin.js';
import { proxyFromEnvironment, withScheme } from './proxy.js';

export interface KubeconfigEntry {
  readonly fields: unknown;
  /** Where its relative paths start. */
  readonly folder: string;
}

export interface ApiEndpoint {
  /** It holds the one context that is used. */
  readonly config: KubeConfig;
  readonly plugin?: ExecPlugin | undefined;
  /** The client knows `as`, but not the fields that go with it. */
  readonly impersonation?: OutgoingHttpHeaders;
}

const pathFrom = (folder = '') =>
  z.pipe(
    optionalText,
    z.transform((path) => path && resolve(folder, path)),
  );

const entriesSchema = (cluster: KubeconfigEntry, user?: KubeconfigEntry) =>
  z.object({
    cluster: z.looseObject({
      server: z.string().check(z.refine((server) => URL.canParse(withScheme(server)))),
      'certificate-authority': pathFrom(cluster.folder),
      'proxy-url': optionalText,
    }),
    user: z.looseObject({
      'client-certificate': pathFrom(user?.folder),
      'client-key': pathFrom(user?.folder),
      token: optionalText,
      tokenFile: pathFrom(user?.folder),
      exec: maybe(execSchema(user?.folder ?? '')),
      as: optionalText,
      'as-uid': optionalText,
      'as-groups': listOfItems(z.string()),
      'as-user-extra': maybe(z.record(z.string(), listOfItems(z.string()))),
    }),
  });

type UserEntry = z.output<ReturnType<typeof entriesSchema>>['user'];

function impersonationOf(user: UserEntry): OutgoingHttpHeaders {
  if (user.as === undefined) return {};
  const extras = Object.entries(user['as-user-extra'] ?? {});
  return {
    'Impersonate-User': user.as,
    'Impersonate-Group': user['as-groups'],
    'Impersonate-Uid': user['as-uid'] ?? [],
    ...Object.fromEntries(
      extras.map(([key, values]) => [`Impersonate-Extra-${encodeURIComponent(key)}`, values]),
    ),
  };
}

/** The client does not know kubectl's `tokenFile` key, but can re-read a token through a provider. */
function forClient({ tokenFile, ...user }: UserEntry) {
  const provided = { token: undefined, 'auth-provider': { name: 'tokenFile', config: { tokenFile } } };
  return { ...user, exec: undefined, ...(tokenFile === undefined ? {} : provided) };
}

const OWN_CREDENTIALS = ['token', 'tokenFile', 'username', 'client-certificate', 'client-certificate-data'];

export function endpointOf(name: string, ...entries: [KubeconfigEntry, KubeconfigEntry?]): ApiEndpoint {
  const read = entriesSchema(...entries).safeParse({
    cluster: entries[0].fields,
    user: entries[1]?.fields ?? {},
  });
  // The message leaves the value out, since it may be a credential.
  if (!read.success)
    throw new Error(`${dottedPath(read.error.issues[0]?.path ?? [])} is missing or not valid`);
  const { cluster, user } = read.data;
  const server = withScheme(cluster.server);
  // kubectl sends no credentials in the clear (IsConfigTransportTLS). The client does, but speaks http:// only
  // where the entry says that it is insecure.
  const isAnonymous = server.startsWith('http:') && !cluster['insecure-skip-tls-verify'];
  const proxy = cluster['proxy-url'] ?? proxyFromEnvironment(new URL(server), process.env);
  const reached = {
    ...cluster,
    server,
    ...(isAnonymous && { 'insecure-skip-tls-verify': true }),
    // Go lets a SOCKS proxy look the name up, which the client calls socks5h.
    'proxy-url': proxy?.replace(/^socks5:/, 'socks5h:'),
  };
  const config = new KubeConfig();
  // There is always a user, because without one the client ignores the cluster's CA.
  config.loadFromString(
    JSON.stringify({
      'current-context': name,
      contexts: [{ name, context: { cluster: name, user: name } }],
      clusters: [{ name, cluster: reached }],
      users: [{ name, user: isAnonymous ? {} : forClient(user) }],
    }),
  );
  const exec = isAnonymous || OWN_CREDENTIALS.some((key) => user[key]) ? undefined : user.exec;
  return { config, plugin: exec && new ExecPlugin(exec, cluster), impersonation: impersonationOf(user) };
}

/** It reads files, and may run a plugin until the signal stops it. */
export async function requestOptionsOf(
  { config, plugin, impersonation }: ApiEndpoint,
  signal: AbortSignal,
): Promise<RequestOptions> {
  const options: RequestOptions = { headers: {}, ...(await plugin?.credentials(signal)) };
  await config.applyToHTTPSOptions(options);
  // A token file may end in a newline.
  const headers = Object.entries(options.headers ?? {}).map(
    ([name, value]) => [name, String(value).trim()] as const,
  );
  // Go trusts every certificate in the cluster's bundle. Without this, Node trusts only a root.
  const trust = { allowPartialTrustChain: true };
  return { ...options, ...trust, headers: { ...Object.fromEntries(headers), ...impersonation } };
}
