// The parts of the chart that repeat what the code knows.
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { DISTRIBUTIONS, DNS_NAMESPACE, POD_LABEL_KEY } from '../../src/catalog/distributions.js';
import {
  NODE_CACHE_IMAGE,
  NODE_LOCAL_UPSTREAM_SERVICE,
  NODE_LOCAL_NAMES,
} from '../../src/catalog/node-local.js';
import { RKE2_JOB_USER } from '../../src/cluster/helm-chart.js';
import { DNS_PORT } from '../../src/dns/answer.js';
import { UNDO_MANAGER } from '../../src/kube/authorship.js';
import { BREAK_GLASS_ACCESS, BREAK_GLASS_ANNOTATION } from '../../src/kube/break-glass.js';
import { CONTROL_PLANE_FIELDS, type ControlPlaneKind } from '../../src/kube/control-plane-fields.js';
import { KINDS } from '../../src/kube/kinds/index.js';
import { kubeletConfigsFor } from '../../src/model/network.js';
import { customConfigMapOf } from '../../src/model/scope.js';
import { BREAK_GLASS_PATH } from '../../src/server/caller-proof.js';
import { KUBEADM_CONFIG } from '../../src/versions/kubeadm-config.js';
import { formatted, inProject } from '../project-files.js';
import { surroundingsData } from './surroundings.js';
import { valuesPage } from './values-page.js';
import { valuesJsonSchema } from './values-schema.js';
import { LACKS_A_TAG, WEBHOOK_RULES } from './webhook-rules.js';

const CHART = 'charts/coredns-guard';
// Those that the chart supports, and in which kubeadm put the minor in the name.
const KUBELET_MINORS = [20, 21, 22, 23];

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
    // The pattern is for the last part of an image's name, and the chart has the whole reference.
    nodeLocalImage: NODE_CACHE_IMAGE.source.replaceAll('^', '(^|/)').replaceAll('$', '([:@]|$)'),
    nodeLocalUpstream: NODE_LOCAL_UPSTREAM_SERVICE,
    dnsPort: DNS_PORT,
    customSuffix: customConfigMapOf(''),
    kubeadmConfig: KUBEADM_CONFIG.name,
    kubeletConfigs: [...new Set(KUBELET_MINORS.flatMap(kubeletConfigsFor).map(({ name }) => name))],
    rke2JobUser: RKE2_JOB_USER,
    distributions: Object.fromEntries(entries),
  };
}

const dotted = (paths: readonly (readonly string[])[] = []) => paths.map((path) => path.join('.'));

function kindData(): object {
  const controlPlanes = Object.entries(CONTROL_PLANE_FIELDS).map(([kind, { group, controller }]) => ({
    controller,
    resource: `${group}/${KINDS[kind as ControlPlaneKind].resource}`,
  }));
  return {
    generatedFrom: 'src/kube and scripts/chart, by npm run generate',
    // What DNS runs. A count of replicas or a strategy is judged too, but must pass while the guard is down.
    judgedParts: {
      Deployment: dotted(KINDS.Deployment.judgedParts?.filter((path) => path.includes('template'))),
      ConfigMap: dotted(KINDS.ConfigMap.judgedParts),
    },
    rules: WEBHOOK_RULES,
    lacksATag: LACKS_A_TAG,
    surroundings: surroundingsData(),
    controlPlanes,
    breakGlass: { annotation: BREAK_GLASS_ANNOTATION, path: BREAK_GLASS_PATH, ...BREAK_GLASS_ACCESS },
    undoManager: UNDO_MANAGER.source,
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
