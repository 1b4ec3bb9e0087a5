// Finds the cluster as kubectl does. The client's own loader throws on an empty file, a repeated name and a
// broken entry that is not used, and falls back to localhost:8080.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { parseAllDocuments } from 'yaml';
import { valueAt } from '../kube/fields.js';
import { messageOf } from '../text/errors.js';
import { printable, quoted } from '../text/printable.js';
import { listOf } from '../text/sentences.js';
import { type ApiEndpoint, endpointOf, type KubeconfigEntry } from './endpoint.js';

export interface ClusterLocation {
  readonly kubeconfig?: string | undefined;
  readonly context?: string | undefined;
}

type FromKubeconfig<Value> =
  ({ readonly ok: true } & Value) | { readonly ok: false; readonly reason: string };

const refusal = (reason: string) => ({ ok: false, reason }) as const;

function filesOf(given: string | undefined): string[] {
  if (given !== undefined) return [given];
  const listed = (process.env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  return (listed.length > 0 ? listed : [join(homedir(), '.kube', 'config')]).filter((file) =>
    existsSync(file),
  );
}

/** kubectl reads the first document, as YAML 1.1, and takes repeated keys. */
function contentOf(file: string): unknown {
  const [document] = parseAllDocuments(readFileSync(file, 'utf8'), { uniqueKeys: false, version: '1.1' });
  if (document?.errors[0]) throw document.errors[0];
  return document?.toJS();
}

/** The first file to set a name wins. */
function merge(files: readonly string[]) {
  const sources = files.map((file) => ({ content: contentOf(file), folder: dirname(file) }));
  const entriesOf = (kind: string) => {
    const entries = new Map<unknown, KubeconfigEntry>();
    for (const { content, folder } of sources)
      for (const item of [valueAt(content, [`${kind}s`]) ?? []].flat()) {
        const name = valueAt(item, ['name']);
        if (typeof name === 'string' && !entries.has(name))
          entries.set(name, { fields: valueAt(item, [kind]), folder });
      }
    return entries;
  };
  const current = sources.map(({ content }) => valueAt(content, ['current-context'])).find(Boolean);
  return {
    clusters: entriesOf('cluster'),
    users: entriesOf('user'),
    contexts: entriesOf('context'),
    current: typeof current === 'string' ? current : '',
  };
}

function withKubeconfig<Value>(
  files: readonly string[],
  use: (merged: ReturnType<typeof merge>, source: string) => FromKubeconfig<Value>,
): FromKubeconfig<Value> {
  const source = `the kubeconfig ${printable(files.join(', '))}`;
  try {
    return use(merge(files), source);
  } catch (error) {
    // Only the first line: a YAML error goes on to quote the file, which holds credentials.
    const cause = printable(messageOf(error).split('\n')[0] ?? '').replace(/[.:]$/, '');
    return refusal(`cannot read ${source}: ${cause}. Check the path and that kubectl accepts the file.`);
  }
}

/** A pod ignores HTTPS_PROXY: reaching a proxy by its name would need the DNS that is being guarded. */
function podEndpoint(context: string | undefined): FromKubeconfig<ApiEndpoint> {
  if (!process.env.KUBERNETES_SERVICE_HOST)
    return refusal(
      'no cluster found: there is no kubeconfig, and this is not a pod. Pass --kubeconfig FILE, or --kubernetes-version V to work offline.',
    );
  const config = new KubeConfig();
  config.loadFromCluster();
  if (context === undefined || context === config.currentContext) return { ok: true, config };
  return refusal(`there is no kubeconfig with the context ${quoted(context)}. Pass --kubeconfig FILE.`);
}

export function loadKubeconfig({ kubeconfig, context }: ClusterLocation): FromKubeconfig<ApiEndpoint> {
  return withKubeconfig<ApiEndpoint>(
    filesOf(kubeconfig),
    ({ clusters, users, contexts, current }, source) => {
      if (kubeconfig === undefined && contexts.size === 0) return podEndpoint(context);
      const name = context ?? current;
      const chosen = contexts.get(name)?.fields;
      const cluster = clusters.get(valueAt(chosen, ['cluster']));
      if (cluster) return { ok: true, ...endpointOf(name, cluster, users.get(valueAt(chosen, ['user']))) };
      const others = [...contexts.keys()].flatMap((other) => (other === name ? [] : quoted(String(other))));
      const found = name === '' ? 'no current context' : `no cluster for the context ${quoted(name)}`;
      const fix = others.length > 0 ? `--context with ${listOf(others, 'or')}` : 'another --kubeconfig';
      return refusal(`${source} has ${found}. Pass ${fix}.`);
    },
  );
}

/** Every context's name, in the order of the files. A broken one is listed too, and fails when it is used. */
export function listContexts({ kubeconfig }: ClusterLocation): FromKubeconfig<{ readonly names: string[] }> {
  const files = filesOf(kubeconfig);
  if (files.length === 0) return refusal('there is no kubeconfig. Pass --kubeconfig FILE.');
  return withKubeconfig<{ names: string[] }>(files, ({ contexts }, source) =>
    contexts.size > 0
      ? { ok: true, names: [...contexts.keys()].map(String) }
      : refusal(`${source} has no contexts. Pass another --kubeconfig.`),
  );
}
