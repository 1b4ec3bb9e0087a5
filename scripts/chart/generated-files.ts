// The parts of the chart that repeat what the code knows.
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { DISTRIBUTIONS, DNS_NAMESPACE, POD_LABEL_KEY } from '../../src/catalog/distributions.js';
import { NODE_LOCAL_UPSTREAM_SERVICE, NODE_LOCAL_NAMES } from '../../src/catalog/node-local.js';
import { KINDS } from '../../src/kube/kinds/index.js';
import { formatted, inProject } from '../project-files.js';
import { valuesPage } from './values-page.js';
import { valuesJsonSchema } from './values-schema.js';
import { LACKS_A_TAG, WEBHOOK_RULES } from './webhook-rules.js';

const CHART = 'charts/coredns-guard';

function distributionData(): object {
  const all = Object.values(DISTRIBUTIONS);
  const entries = all.map(({ name, marker = '', targets, service, podLabel }): [string, object] => [
    name,
    { marker, targets, service, podLabel: `${POD_LABEL_KEY}=${podLabel}` },
  ]);
  return {
    generatedFrom: 'src/catalog, by npm run generate',
    namespace: DNS_NAMESPACE,
    // What `distribution: auto` may turn out to be, the fallback first.
    auto: ['kubeadm', ...all.filter(({ marker }) => marker !== undefined).map(({ name }) => name)],
    nodeLocal: NODE_LOCAL_NAMES,
    cacheUpstream: NODE_LOCAL_UPSTREAM_SERVICE,
    distributions: Object.fromEntries(entries),
  };
}

function kindData(): object {
  const entries = Object.entries(KINDS).flatMap(([kind, { judgedParts }]) =>
    judgedParts ? [[kind, judgedParts.map((path) => path.join('.'))] as const] : [],
  );
  return {
    generatedFrom: 'src/kube/kinds and scripts/chart/webhook-rules.ts, by npm run generate',
    judgedParts: Object.fromEntries(entries),
    rules: WEBHOOK_RULES,
    lacksATag: LACKS_A_TAG,
  };
}

/** The content of each generated file, by its path in the project. */
export async function generatedChartFiles(): Promise<Record<string, string>> {
  const schema = valuesJsonSchema();
  const defaults: unknown = parse(readFileSync(inProject(`${CHART}/values.yaml`), 'utf8'));
  return Object.fromEntries(
    await Promise.all([
      formatted(`${CHART}/files/distributions.json`, JSON.stringify(distributionData())),
      formatted(`${CHART}/files/kinds.json`, JSON.stringify(kindData())),
      formatted(`${CHART}/values.schema.json`, JSON.stringify(schema, undefined, 2)),
      formatted('docs/chart-values.md', valuesPage(schema, defaults)),
    ]),
  );
}
