// Writes Corefiles as people do: the stock file with a few everyday edits. It knows nothing of the model.
import fc from 'fast-check';
import type { Sample } from '../corefile-oracle/sample.js';
import { GATEWAY, OTHER_CLIENT, POD_CLIENT, reverseName, SERVICES } from './addresses.js';
import type { Query, QueryType } from './client.js';
import { hosts, kubernetes, smallPlugin, template, zoneFile } from './data-edits.js';
import { directive, Draft, type DraftBlock } from './draft.js';
import { rewrite } from './rewrite-edits.js';
import {
  acl,
  bind,
  forwardToOwnListener,
  mainForward,
  mainKeys,
  reverseZone,
  stubZone,
} from './routing-edits.js';

export interface Trial extends Sample {
  readonly queries: readonly Query[];
}

/** The API server's certificate has this name. The pods find it in /etc/hosts. */
export const API_SERVER_NAME = 'kubernetes.default.svc';

// The commoner ones stand more than once.
const EDITS = [
  ...[hosts, hosts, stubZone, stubZone, rewrite, rewrite, rewrite, template, template, acl, acl],
  ...[kubernetes, kubernetes, smallPlugin, smallPlugin, zoneFile, reverseZone, mainKeys, mainForward],
  ...[forwardToOwnListener, bind],
];
const MOST_EDITS = 4;
const TYPES: readonly QueryType[] = [
  'A',
  'A',
  'A',
  'AAAA',
  'AAAA',
  'TXT',
  'SRV',
  'MX',
  'DS',
  'PTR',
  'NS',
  'SOA',
  'CNAME',
  'ANY',
];

function writeStock(draft: Draft): void {
  const { main } = draft;
  for (const line of ['errors', 'health', 'ready']) draft.put(main, line);
  draft.put(main, 'kubernetes cluster.local in-addr.arpa ip6.arpa', [
    'pods insecure',
    'fallthrough in-addr.arpa ip6.arpa',
    'ttl 30',
  ]);
  draft.put(main, 'prometheus :9153');
  draft.put(main, 'forward . /etc/resolv.conf', ['max_concurrent 1000']);
  for (const line of ['cache 30', 'loop', 'reload', 'loadbalance']) draft.put(main, line);

  for (const [service, address] of SERVICES) {
    draft.asked(`${service}.svc.cluster.local`, 'A');
    draft.asked(reverseName(address), 'PTR');
  }
  draft.asked('web.shop.svc.cluster.local', 'AAAA');
  draft.asked('_https._tcp.web.shop.svc.cluster.local', 'SRV');
  for (const suffix of ['', '.shop.svc.cluster.local', '.svc.cluster.local', '.cluster.local'])
    draft.asked(`www.example.com${suffix}`, 'A');
  draft.address();
}

/** Some plugins are moved to a snippet or to a file of their own. */
function blockText(draft: Draft, { keys, uses }: DraftBlock, snippets: string[]): string {
  const plugins = draft.below(2) === 0 ? draft.shuffled([...uses]) : [...uses];
  const lines = plugins.flatMap(([plugin, directives]) => {
    if (draft.below(15) > 0) return directives;
    const name = `${plugin}-${snippets.length}-${Object.keys(draft.files).length}`;
    if (draft.below(2) === 0) return `import ${draft.mount(`custom/${name}.override`, directives)}`;
    snippets.push(directive(`(${name})`, directives));
    return `import ${name}`;
  });
  return lines.length === 0 ? `${keys} {\n}` : directive(keys, lines);
}

function corefileText(draft: Draft): string {
  const snippets: string[] = [];
  const [main = '', ...others] = draft.blocks.map((block) => blockText(draft, block, snippets));
  const areImported = others.length > 0 && draft.below(5) === 0;
  if (areImported) draft.mount('custom/zones.server', others);
  const blocks = draft.shuffled([main, ...(areImported ? ['import custom/*.server'] : others)]);
  return `${[...snippets, ...blocks].join('\n')}\n`;
}

/** A name has one client, and is asked once for each type: the cache would give a second the first one's reply. */
function queriesOf(draft: Draft): Query[] {
  return [...draft.names].flatMap(([name, types]) => {
    const others = types.length === 0 || draft.below(4) === 0 ? [draft.pick(TYPES)] : [];
    const client = draft.pick([POD_CLIENT, POD_CLIENT, OTHER_CLIENT]);
    return [...new Set([...types, ...others])].map((type) => ({
      name,
      type,
      protocol: draft.pick(['udp', 'udp', 'tcp'] as const),
      client,
      port: draft.pick([53, 53, ...draft.ports]),
    }));
  });
}

export function writeDraft(draft: Draft): void {
  writeStock(draft);
  for (let left = 1 + draft.below(MOST_EDITS); left > 0; left--) draft.pick(EDITS)(draft);
}

export function trialOf(draft: Draft): Trial {
  const corefile = corefileText(draft);
  const files = { ...draft.files, '/etc/hosts': `127.0.0.1 localhost\n${GATEWAY} ${API_SERVER_NAME}\n` };
  return { corefile, files, queries: queriesOf(draft) };
}

export function generateTrial(seed: number, index: number): Trial {
  const trials = fc.noBias(fc.gen()).map((draw) => {
    const draft = new Draft(draw);
    writeDraft(draft);
    return trialOf(draft);
  });
  return fc.sample(trials, { seed, path: String(index), numRuns: 1 })[0] as Trial;
}
