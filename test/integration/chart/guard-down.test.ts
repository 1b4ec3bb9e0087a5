// No pod runs on a bare control plane, so every call fails, and shows which webhook a write was sent to.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { ControlPlane, controlPlanePrograms } from '../../../scripts/lab/control-plane.js';
import { send } from '../../../scripts/lab/http.js';
import { runKubeadm } from '../../../scripts/lab/kubeadm.js';
import {
  corednsConfigMap,
  corednsDeployment,
  COREDNS_REPOSITORY,
  grant,
  kubeadmConfigMap,
} from '../../../scripts/lab/objects.js';
import { NEWEST_KUBERNETES } from '../../../scripts/lab/programs.js';
import { waitFor } from '../../../scripts/lab/wait.js';
import { failedOpenCount, install } from '../../support/chart.js';
import { describeWith } from '../../support/lab-programs.js';

const describeNewest = await describeWith(
  'helm4',
  `kubeadm@${NEWEST_KUBERNETES}`,
  ...controlPlanePrograms(NEWEST_KUBERNETES),
);

const DEPLOYMENTS = '/apis/apps/v1/namespaces/kube-system/deployments';
const CONFIG_MAPS = '/api/v1/namespaces/kube-system/configmaps';
const DAEMON_SETS = '/apis/apps/v1/namespaces/kube-system/daemonsets';
const SERVICES = '/api/v1/namespaces/kube-system/services';
const POLICIES = '/apis/networking.k8s.io/v1/namespaces/kube-system/networkpolicies';
const COREDNS = `${DEPLOYMENTS}/coredns`;
const COREFILE = `${CONFIG_MAPS}/coredns`;
const IMAGE = `${COREDNS_REPOSITORY}:v1.12.1`;

type Write = { method: string; path: string; body?: object; user?: string; manager?: string };

const patch = (path: string, body: object, user?: string): Write => ({ method: 'PATCH', path, body, user });
const create = (path: string, body: object): Write => ({ method: 'POST', path, body });
const inPod = (template: object) => ({ spec: { template } });
const setImage = (image: string) => inPod({ spec: { containers: [{ name: 'coredns', image }] } });
const breakGlass = (reason: string) => ({
  metadata: { annotations: { 'coredns-guard.io/break-glass': reason } },
});
const configMap = (metadata: object, data?: object) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata,
  data,
});
const NEW_IMAGE = setImage(`${COREDNS_REPOSITORY}:v1.12.2`);
const inContainer = (fields: object) => inPod({ spec: { containers: [{ name: 'coredns', ...fields }] } });
const MORE_MEMORY = { resources: { limits: { memory: '400Mi' } } };
const RKE2_JOB = 'system:serviceaccount:kube-system:helm-rke2-coredns';
const NEW_COREFILE = { data: { Corefile: '. {\n}\n' } };

function deployment(metadata: object, labels: object) {
  const base = corednsDeployment(IMAGE);
  const spec = {
    selector: { matchLabels: { app: 'x' } },
    template: { ...base.spec.template, metadata: { labels: { app: 'x', ...labels } } },
  };
  return { ...base, metadata, spec };
}

const daemonSet = (name: string, labels = {}) => ({ ...deployment({ name }, labels), kind: 'DaemonSet' });
const untagged = (workload: object) =>
  JSON.parse(JSON.stringify(workload).replace(IMAGE, COREDNS_REPOSITORY));
const service = (name: string, port = 53) => ({ metadata: { name }, spec: { ports: [{ port }] } });
const policy = (name: string) => ({ metadata: { name }, spec: { podSelector: {} } });
const withKey = (key: string) => create(CONFIG_MAPS, configMap({ name: 'any' }, { [key]: '' }));
const remove = (path: string): Write => ({ method: 'DELETE', path });
const scale = (name: string, replicas: number) =>
  patch(`${DEPLOYMENTS}/${name}/scale`, { spec: { replicas } });

const REFUSED: Record<string, Write> = {
  'a new image': patch(COREDNS, NEW_IMAGE),
  'an untagged re-sync, which nothing would fill in': patch(COREDNS, setImage(COREDNS_REPOSITORY)),
  'a new pod label': patch(COREDNS, inPod({ metadata: { labels: { tier: 'dns' } } })),
  'more memory with a new image': patch(COREDNS, inContainer({ ...MORE_MEMORY, image: 'coredns:1' })),
  'more memory without the arguments': patch(COREDNS, inContainer({ ...MORE_MEMORY, args: null })),
  'another ServiceAccount': patch(COREDNS, inPod({ spec: { serviceAccountName: 'other' } })),
  'a reason that an undo copies back': {
    ...patch(COREDNS, { ...NEW_IMAGE, ...breakGlass('outage') }),
    manager: 'kubectl',
  },
  'a new Corefile': patch(COREFILE, NEW_COREFILE),
  'removing all data': patch(COREFILE, { data: null }),
  'new binary data': patch(COREFILE, { binaryData: { zone: 'AA==' } }),
  'creating coredns-custom': create(
    CONFIG_MAPS,
    configMap({ name: 'coredns-custom' }, { 'a.server': 'a {}' }),
  ),
  'a second DNS Deployment': create(DEPLOYMENTS, deployment({ name: 'second' }, { 'k8s-app': 'kube-dns' })),
  'one with a generated name': create(
    DEPLOYMENTS,
    deployment({ generateName: 'dns-' }, { 'k8s-app': 'kube-dns' }),
  ),
  'giving other pods the DNS label': patch(
    `${DEPLOYMENTS}/other`,
    inPod({ metadata: { labels: { 'k8s-app': 'kube-dns' } } }),
  ),
  'taking the DNS label away': patch(
    `${DEPLOYMENTS}/labelled`,
    inPod({ metadata: { labels: { 'k8s-app': null } } }),
  ),
  'break-glass without the verb': patch(COREDNS, { ...NEW_IMAGE, ...breakGlass('outage') }, 'developer'),
  'break-glass with a blank reason': patch(COREDNS, { ...NEW_IMAGE, ...breakGlass(' ') }),
  "break-glass with the last write's reason": patch(COREDNS, { ...NEW_IMAGE, ...breakGlass('earlier') }),
  "kubeadm's name without the verb": { ...patch(COREDNS, NEW_IMAGE, 'developer'), manager: 'kubeadm' },
};

const SENT_AND_ADMITTED: Record<string, Write> = {
  'rollout restart': patch(
    COREDNS,
    inPod({ metadata: { annotations: { 'kubectl.kubernetes.io/restartedAt': 'now' } } }),
  ),
  'an unchanged re-sync': patch(COREDNS, setImage(IMAGE)),
  'more memory': patch(COREDNS, inContainer(MORE_MEMORY)),
  'a toleration': patch(COREDNS, inPod({ spec: { tolerations: [{ operator: 'Exists' }] } })),
  "RKE2's Helm job": patch(COREDNS, NEW_IMAGE, RKE2_JOB),
  'more replicas': patch(COREDNS, { spec: { replicas: 5 } }),
  'a label on the ConfigMap': patch(COREFILE, { metadata: { labels: { team: 'dns' } } }),
  'kubeadm-config': patch(
    `${CONFIG_MAPS}/kubeadm-config`,
    kubeadmConfigMap({ dns: { imageTag: 'v1.12.2' } }),
  ),
  'deleting the Deployment': remove(COREDNS),
  'deleting the ConfigMap': remove(COREFILE),
  "creating a target, under RKE2's name": create(
    DEPLOYMENTS,
    deployment({ name: 'rke2-coredns-rke2-coredns' }, {}),
  ),
  "creating a target's ConfigMap": create(
    CONFIG_MAPS,
    configMap({ name: 'rke2-coredns-rke2-coredns' }, NEW_COREFILE.data),
  ),
  'creating an empty coredns-custom': create(CONFIG_MAPS, configMap({ name: 'coredns-custom' })),
  'an exempt user': patch(COREDNS, NEW_IMAGE, "o'neil"),
  'an exempt group': patch(COREFILE, NEW_COREFILE, 'addon-manager'),
};

const KEYS = ['Corefile', 'a.server', 'a.override', 'db.example.com', 'example.db', 'a.zone', 'NodeHosts'];

/** The write, the webhook that gets it, and how many calls it makes with the mutator's. */
const REST_OF_THE_PATH: [string, Write, string, number][] = [
  ['a DaemonSet under the name of a target', create(DAEMON_SETS, daemonSet('coredns')), 'daemonsets', 1],
  ['one with the DNS label', create(DAEMON_SETS, daemonSet('a', { 'k8s-app': 'kube-dns' })), 'daemonsets', 1],
  ['one without a tag', create(DAEMON_SETS, untagged(daemonSet('coredns'))), 'daemonsets', 2],
  ["NodeLocal's DaemonSet", create(DAEMON_SETS, daemonSet('nodelocaldns')), 'daemonsets', 1],
  [
    'a cache of another name',
    patch(`${DAEMON_SETS}/agent`, setImage('k8s-dns-node-cache:1.26.4')),
    'daemonsets',
    1,
  ],
  ['a name that fits a trailing *', create(CONFIG_MAPS, configMap({ name: 'zones-5f7c' })), 'configmaps', 1],
  ["NodeLocal's ConfigMap", create(CONFIG_MAPS, configMap({ name: 'node-local-dns' })), 'configmaps', 1],
  ...KEYS.map((key): [string, Write, string, number] => [`the key ${key}`, withKey(key), 'configmaps', 1]),
  [
    'a binary zone',
    create(CONFIG_MAPS, { metadata: { generateName: 'x-' }, binaryData: { 'a.db': 'AA==' } }),
    'configmaps',
    1,
  ],
  ['a new DNS Service', create(SERVICES, service('rke2-coredns-rke2-coredns')), 'services', 1],
  ['one of another name', create(SERVICES, service('resolver')), 'services', 1],
  [
    "an administrator's break-glass",
    patch(COREDNS, { ...NEW_IMAGE, ...breakGlass('outage') }),
    'break-glass',
    1,
  ],
  [
    "break-glass by the chart's role",
    patch(COREFILE, { ...NEW_COREFILE, ...breakGlass('outage') }, 'on-call'),
    'break-glass',
    1,
  ],
  ['break-glass on the Service', patch(`${SERVICES}/kube-dns`, breakGlass('outage')), 'break-glass', 1],
  ['a new selector', patch(`${SERVICES}/kube-dns`, { spec: { selector: { a: 'b' } } }), 'services', 1],
  ['deleting the DNS Service', remove(`${SERVICES}/kube-dns`), 'services', 1],
  ['a new NetworkPolicy', create(POLICIES, policy('new')), 'networkpolicies', 1],
  ['a changed one', patch(`${POLICIES}/old`, { spec: { policyTypes: ['Egress'] } }), 'networkpolicies', 1],
  ['a deleted one', remove(`${POLICIES}/old`), 'networkpolicies', 1],
  ['scaling a target to zero', scale('coredns', 0), 'scale', 1],
  ['scaling to zero one that is named for DNS', scale('spare-dns', 0), 'scale', 1],
  ['scaling to zero one that selects the DNS label', scale('spare', 0), 'scale', 1],
];

const NEVER_SENT: Record<string, Write> = {
  'another DaemonSet': create(DAEMON_SETS, daemonSet('kube-proxy')),
  'another Service': create(SERVICES, service('metrics-server', 443)),
  'kube-dns in another namespace': create('/api/v1/namespaces/default/services', service('kube-dns')),
  'a NetworkPolicy in another namespace': create(POLICIES.replace('kube-system', 'default'), policy('new')),
  'a label on a NetworkPolicy': patch(`${POLICIES}/old`, { metadata: { labels: { a: 'b' } } }),
  'scaling another Deployment to zero': scale('other', 0),
  'another Deployment': patch(`${DEPLOYMENTS}/other`, NEW_IMAGE),
  'another Deployment with a generated name': create(DEPLOYMENTS, deployment({ generateName: 'x-' }, {})),
  'another ConfigMap': create(CONFIG_MAPS, configMap({ name: 'other' }, { 'config.yaml': '' })),
  'another ConfigMap with a generated name': create(CONFIG_MAPS, configMap({ generateName: 'x-' })),
  'the same name in another namespace': create(
    '/api/v1/namespaces/default/configmaps',
    configMap({ name: 'coredns' }),
  ),
  'scaling CoreDNS to one': scale('coredns', 1),
  status: patch(`${COREDNS}/status`, { status: { replicas: 5 } }),
};

describeNewest('with the guard down', () => {
  let plane: ControlPlane;

  function dryRun({ method, path, body, user = 'admin', manager = 'test' }: Write) {
    const type = method === 'PATCH' ? 'application/strategic-merge-patch+json' : 'application/json';
    const headers = { authorization: `Bearer ${plane.tokenOf(user)}`, 'content-type': type };
    const ca = readFileSync(plane.caFile, 'utf8');
    return send(`${plane.url}${path}?dryRun=All&fieldManager=${manager}`, { method, body, headers, ca });
  }

  async function route(write: Write, name = 'validate') {
    const before = (await plane.request('/metrics')).text;
    const { status, text } = await dryRun(write);
    const after = (await plane.request('/metrics')).text;
    const calls = (webhook: string) => failedOpenCount(after, webhook) - failedOpenCount(before, webhook);
    return {
      refusal: status < 300 ? undefined : JSON.parse(text).message,
      named: calls(`${name}.`),
      all: calls(''),
    };
  }

  beforeAll(async () => {
    const users = {
      developer: ['writers'],
      'on-call': ['writers'],
      [RKE2_JOB]: ['writers'],
      "o'neil": ['writers'],
      'addon-manager': ['writers', 'addons'],
    };
    plane = await ControlPlane.start({ version: NEWEST_KUBERNETES, users });
    const rules = [{ apiGroups: ['', 'apps'], resources: ['configmaps', 'deployments'], verbs: ['patch'] }];
    await plane.mustKubectl(['create', '-f-'], {
      input: [
        corednsConfigMap(),
        corednsDeployment(IMAGE, { annotations: breakGlass('earlier').metadata.annotations }),
        kubeadmConfigMap({}),
        deployment({ name: 'other', namespace: 'kube-system' }, {}),
        deployment({ name: 'labelled', namespace: 'kube-system' }, { 'k8s-app': 'kube-dns' }),
        deployment({ name: 'spare-dns', namespace: 'kube-system' }, { 'k8s-app': 'kube-dns' }),
        { ...corednsDeployment(IMAGE), metadata: { name: 'spare', namespace: 'kube-system' } },
        ...grant('writers', { kind: 'Group', name: 'writers' }, rules),
      ],
    });
    await plane.mustKubectl([
      'create',
      'clusterrolebinding',
      'on-call',
      '--clusterrole=coredns-guard-break-glass',
      '--user=on-call',
    ]);
    await plane.mustRequest(SERVICES, { method: 'POST', body: service('kube-dns') });
    await plane.mustRequest(DAEMON_SETS, { method: 'POST', body: daemonSet('agent') });
    await plane.mustRequest(POLICIES, { method: 'POST', body: policy('old') });
    const targets = [{ configMaps: ['zones-*'] }, { name: 'rke2-coredns-rke2-coredns' }];
    await install(plane, {
      values: { policy: { targets, exempt: { users: ["o'neil"], groups: ['addons'] } } },
    });
    await waitFor(
      'the webhooks to apply',
      async () => (await route(patch(COREDNS, setImage(COREDNS_REPOSITORY), RKE2_JOB))).all === 2,
    );
  });
  afterAll(() => plane?.stop());

  it.each(Object.keys(REFUSED))('refuses, and sends to one validator only: %s', async (name) => {
    expect(await route(REFUSED[name])).toMatchObject({
      refusal: expect.stringContaining('failed calling webhook "changes.coredns-guard.io"'),
      named: 0,
    });
  });

  it.each(Object.keys(SENT_AND_ADMITTED))('tries the guard, then admits: %s', async (name) => {
    expect(await route(SENT_AND_ADMITTED[name])).toMatchObject({ refusal: undefined, named: 1 });
  });

  it.each(REST_OF_THE_PATH)('tries the guard, then admits: %s', async (_, write, webhook, calls) => {
    expect(await route(write, webhook)).toEqual({ refusal: undefined, named: calls, all: calls });
  });

  it.each([
    ['coredns', 1],
    ['coredns:', 1],
    ['', 1],
    ['localhost:5000/coredns', 1],
    ['[::1]:5000/coredns:', 1],
    ['localhost:5000/coredns:1.12.1', 0],
    [`coredns@sha256:${'a'.repeat(64)}`, 0],
  ])('sends the image %j to the mutator %i times', async (image, calls) => {
    expect((await route(patch(COREDNS, setImage(image)), 'mutate')).named).toBe(calls);
  });

  it.each(Object.keys(NEVER_SENT))('calls no webhook for: %s', async (name) => {
    expect(await route(NEVER_SENT[name])).toMatchObject({ refusal: undefined, all: 0 });
  });

  it("lets kubeadm finish an upgrade, and still refuses the next person's edit", async () => {
    await plane.mustKubectl([
      '-n',
      'kube-system',
      'delete',
      'deployment/coredns',
      'configmap/coredns',
      'service/kube-dns',
    ]);
    for (const imageTag of ['v1.11.3', 'v1.12.1']) {
      const outcome = await runKubeadm(plane, 'addon coredns', {
        version: NEWEST_KUBERNETES,
        dns: { imageTag },
      });
      expect(outcome, outcome.stderr).toMatchObject({ code: 0 });
      expect((await plane.request(COREDNS)).text).toContain(`${COREDNS_REPOSITORY}:${imageTag}`);
    }
    expect((await dryRun(patch(COREDNS, NEW_IMAGE))).status).toBe(500);
    expect((await dryRun(patch(COREFILE, NEW_COREFILE))).status).toBe(500);
  });
});
