// `check` of one DNS folder among 400 other kustomizations, against that folder alone.
import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { GUARD_BUNDLE } from '../scripts/lab/guard.js';
import { COREDNS_REPOSITORY, corednsConfigMap, corednsDeployment } from '../scripts/lab/objects.js';
import { mustRun } from '../scripts/lab/process.js';
import { program } from '../scripts/lab/programs.js';
import { elapsedMs, type Figure, inTurns, median, printTable } from './measure.js';
import { KUBERNETES } from './reviews.js';

const OTHERS = 400;
const ROUNDS = 7;

function kustomization(folder: string, objects: Record<string, object>, rest: object = {}): void {
  mkdirSync(folder, { recursive: true });
  const files = { 'kustomization.yaml': { resources: Object.keys(objects), ...rest }, ...objects };
  for (const [name, object] of Object.entries(files)) writeFileSync(join(folder, name), stringify(object));
}

/** Every fourth has an egress policy that names the DNS pods, and every tenth a role. */
function application(name: string, at: number): Record<string, object> {
  const object = (apiVersion: string, kind: string, fields: object) => ({
    apiVersion,
    kind,
    metadata: { name },
    ...fields,
  });
  const labels = { app: name };
  const container = {
    name,
    image: `example.com/${name}:1`,
    ports: [{ containerPort: 8080 }],
    envFrom: [{ configMapRef: { name } }],
  };
  const dns = { namespaceSelector: {}, podSelector: { matchLabels: { 'k8s-app': 'kube-dns' } } };
  const egress = [{ to: [dns], ports: ['UDP', 'TCP'].map((protocol) => ({ protocol, port: 53 })) }];
  return {
    'deployment.yaml': object('apps/v1', 'Deployment', {
      spec: {
        selector: { matchLabels: { ...labels } },
        template: { metadata: { labels }, spec: { containers: [container] } },
      },
    }),
    'service.yaml': object('v1', 'Service', {
      spec: { selector: labels, ports: [{ port: 80, targetPort: 8080 }] },
    }),
    'config.yaml': object('v1', 'ConfigMap', {
      data: { RESOLVER: 'kube-dns.kube-system.svc.cluster.local' },
    }),
    ...(at % 4 === 0 && {
      'policy.yaml': object('networking.k8s.io/v1', 'NetworkPolicy', {
        spec: { podSelector: {}, policyTypes: ['Egress'], egress },
      }),
    }),
    ...(at % 10 === 0 && {
      'role.yaml': object('rbac.authorization.k8s.io/v1', 'ClusterRole', { rules: [] }),
    }),
  };
}

export async function measureLargeRepository(scratch: string): Promise<Figure[]> {
  const root = join(scratch, 'repository');
  const names = Array.from({ length: OTHERS }, (_, at) => `app-${at}`);
  names.forEach((name, at) => kustomization(join(root, name), application(name, at), { namespace: name }));
  const deployment = corednsDeployment(`${COREDNS_REPOSITORY}:v1.12.1`);
  kustomization(join(root, 'dns'), { 'config.yaml': corednsConfigMap(), 'deployment.yaml': deployment });
  kustomization(root, {}, { resources: [...names, 'dns'] });

  const env = { PATH: dirname(await program('kustomize')) + delimiter + (process.env.PATH ?? '') };
  const checking = (path: string) => () =>
    elapsedMs(() =>
      mustRun(
        process.execPath,
        [GUARD_BUNDLE, 'check', '--strict', `--kubernetes-version=${KUBERNETES}`, path],
        { env },
      ),
    );
  const [alone = NaN, among = NaN] = (await inTurns(ROUNDS, [join(root, 'dns'), root].map(checking))).map(
    median,
  );
  printTable(`check of a kustomization, in ms (median of ${ROUNDS})`, [
    ['alone', alone],
    [`among ${OTHERS} others`, among],
  ]);
  return [
    {
      name: `check among ${OTHERS} kustomizations, times alone`,
      value: among / alone,
      target: { atMost: 4 },
    },
  ];
}
