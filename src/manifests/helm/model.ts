// What the official chart and RKE2's fork of it render, as far as DNS goes, for when they are not at hand.
// `npm run test:chart-model` holds this against `helm template`.
import lt from 'semver/functions/lt.js';
import { CONFIG_DIRECTORY, POD_LABEL_KEY } from '../../catalog/distributions.js';
import { isRecord, valueAt } from '../../kube/fields.js';
import { CONF_ARGS } from '../../model/assumed.js';
import { itemsAt, textAt } from '../yaml-text.js';
import { addOnFiles, chartFiles, type ChartLine } from './corefile.js';
import { CHART_DEFAULTS, type KnownChart } from './defaults.js';
import { isSet, merged } from './values.js';

export interface ModelRelease {
  readonly chart: KnownChart;
  /** It takes the place of `.Chart.Name`. */
  readonly alias?: string | undefined;
  /** That of the official chart. Undefined for the newest. */
  readonly chartVersion?: string | undefined;
  readonly name: string;
  readonly namespace: string;
  /** Undefined where it is not known. The image then has no tag, unless the values give one. */
  readonly appVersion?: string | undefined;
}

/** A null takes a default away. */
function withoutNulls(value: unknown): unknown {
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).filter(([, each]) => each !== null);
  return Object.fromEntries(entries.map(([key, each]) => [key, withoutNulls(each)]));
}

/** A template prints text without its quotes, so that YAML reads a number. */
const bare = (value: unknown): unknown =>
  typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value;

const shortened = (name: string): string => name.slice(0, 63).replace(/-$/, '');

/** The first version of the official chart that reads a value or has a habit, by its tags in coredns/helm. */
const SINCE = new Map(
  Object.entries({
    'name without repetition': '1.29.0',
    'deployment.skipConfig': '1.30.0',
    'service.selector': '1.31.0',
    servicePort: '1.34.0',
    env: '1.36.0',
    'no TCP by default': '1.42.1',
    'use_tcp without a scheme': '1.42.4',
    automountServiceAccountToken: '1.45.1',
    podLabels: '1.45.1',
    'deployment.dnsPolicy': '1.45.2',
  }),
);

const LIST_AND_WATCH = ['list', 'watch'];
const RBAC = 'rbac.authorization.k8s.io';

export class ChartModel {
  readonly #values: unknown;
  readonly #isRke2: boolean;
  readonly #readKeys = new Set(['servers', 'extraConfig', 'zoneFiles']);

  constructor(
    private readonly release: ModelRelease,
    given: unknown,
  ) {
    this.#values = withoutNulls(merged(CHART_DEFAULTS[release.chart], given));
    this.#isRke2 = release.chart === 'rke2';
    if (release.chart === 'eks') this.#readKeys.add('corefile');
  }

  /** Whether `objects` looked at this key of the values. */
  hasRead(key: string): boolean {
    return this.#readKeys.has(key);
  }

  /** Throws `NotModelled`. */
  files(): Map<string, ChartLine[]> {
    if (this.release.chart === 'eks') return addOnFiles(this.#values);
    return chartFiles(
      this.#values,
      this.#isRke2 ? (this.#text('global.clusterDomain') ?? 'cluster.local') : '',
    );
  }

  /** Throws `NotModelled`. */
  objects(): object[] {
    const hasService =
      this.release.chart !== 'eks' && !(this.#isRke2 && this.#set('nodelocal.use_cilium_lrp'));
    const objects = [
      ...this.#permissions(),
      ...(this.#set('deployment.skipConfig') ? [] : [this.#configMap()]),
      ...(hasService ? [this.#service()] : []),
      this.#deployment(),
    ];
    return this.#set('deployment.enabled') ? objects : [];
  }

  #has(feature: string): boolean {
    const [version, since] = [this.release.chartVersion, SINCE.get(feature)];
    return this.#isRke2 || version === undefined || since === undefined || !lt(version, since);
  }

  #at(key: string): unknown {
    const steps = key.split('.');
    this.#readKeys.add(steps[0] ?? '');
    return valueAt(this.#has(key) ? this.#values : CHART_DEFAULTS.official, steps);
  }

  /** Undefined for what a template's `if` passes over. */
  #set(key: string): unknown {
    return [this.#at(key)].find(isSet);
  }

  #text(key: string): string | undefined {
    return textAt(this.#at(key));
  }

  #list(key: string): unknown[] {
    return itemsAt(this.#at(key)).map(({ item }) => item);
  }

  /** Fields that are named after their values. */
  #copied(prefix: string, ...names: string[]): object {
    return Object.fromEntries(names.map((name) => [name, this.#set(prefix + name)]));
  }

  get #chartName(): string {
    return this.release.alias ?? (this.#isRke2 ? 'rke2-coredns' : 'coredns');
  }

  get #name(): string {
    return shortened(this.#text('nameOverride') ?? this.#chartName);
  }

  get #fullName(): string {
    const { name } = this.release;
    const usual =
      !this.#isRke2 && this.#has('name without repetition') && name.includes(this.#name)
        ? name
        : `${name}-${this.#name}`;
    return shortened(this.#text('fullnameOverride') ?? usual);
  }

  get #account(): string {
    return (
      this.#text('serviceAccount.name') ?? (this.#set('serviceAccount.create') ? this.#fullName : 'default')
    );
  }

  get #selector(): object {
    const app = (this.#isRke2 ? this.#text('k8sApp') : undefined) ?? this.#text('k8sAppLabelOverride');
    return {
      'app.kubernetes.io/instance': this.release.name,
      'app.kubernetes.io/name': this.#name,
      [POD_LABEL_KEY]: this.#set('isClusterService') && (app ?? this.#chartName),
    };
  }

  #object(apiVersion: string, kind: string, name: string | undefined, fields: object): object {
    const { namespace } = this.release;
    const labels = { 'app.kubernetes.io/managed-by': 'Helm' };
    return { apiVersion, kind, metadata: { name: name ?? this.#fullName, namespace, labels }, ...fields };
  }

  #permissions(): object[] {
    const name = this.#text('clusterRole.nameOverride') ?? this.#fullName;
    const rules = Object.entries({
      '': ['endpoints', 'services', 'pods', 'namespaces'],
      'discovery.k8s.io': ['endpointslices'],
      ...(isSet(this.#at('rbac.multiclusterEnable')) && {
        'multicluster.x-k8s.io': ['serviceexports', 'serviceimports'],
      }),
    }).map(([group, resources]) => ({ apiGroups: [group], resources, verbs: LIST_AND_WATCH }));
    const role = [
      this.#object(`${RBAC}/v1`, 'ClusterRole', name, { rules }),
      this.#object(`${RBAC}/v1`, 'ClusterRoleBinding', name, {
        roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name },
        subjects: [{ kind: 'ServiceAccount', name: this.#account, namespace: this.release.namespace }],
      }),
    ];
    return [
      ...(this.#set('serviceAccount.create')
        ? [this.#object('v1', 'ServiceAccount', this.#account, {})]
        : []),
      ...(this.#set('rbac.create') ? role : []),
    ];
  }

  #configMap(): object {
    const files = [...this.files()].map(
      ([key, lines]) => [key, lines.map(({ text }) => text).join('\n')] as const,
    );
    return this.#object('v1', 'ConfigMap', undefined, { data: Object.fromEntries(files) });
  }

  #protocolsOf(zone: unknown): string[] {
    const scheme = textAt(zone, 'scheme') ?? (this.#has('use_tcp without a scheme') ? 'dns://' : '');
    if (scheme === 'dns://') return valueAt(zone, ['use_tcp']) === true ? ['UDP', 'TCP'] : ['UDP'];
    return ['tls://', 'grpc://', 'https://'].includes(scheme) ? ['TCP'] : [];
  }

  /** One for each port and protocol, with the first server on it: coredns.servicePorts in _helpers.tpl. */
  #ports(): { name: string; port: number; protocol: string; servers: unknown[] }[] {
    const all = this.#list('servers');
    return [...new Set(all.map((server) => textAt(server, 'port') ?? ''))].sort().flatMap((port) => {
      const servers = all.filter((server) => (textAt(server, 'port') ?? '') === port);
      const protocols = new Set<string>();
      for (const server of servers) {
        for (const { item } of itemsAt(server, 'zones'))
          this.#protocolsOf(item).forEach((each) => protocols.add(each));
        if (protocols.size > 0) continue;
        protocols.add('UDP');
        if (this.#isRke2 || !this.#has('no TCP by default')) protocols.add('TCP');
      }
      return ['UDP', 'TCP']
        .filter((protocol) => protocols.has(protocol))
        .map((protocol) => ({
          name: `${protocol.toLowerCase()}-${port}`,
          port: Number(port) || 0,
          protocol,
          servers,
        }));
    });
  }

  #service(): object {
    const ports = this.#ports().map(({ name, port, protocol, servers: [first] }) => ({
      name,
      protocol,
      port: ['servicePort', 'port']
        .filter((key) => this.#has(key))
        .map((key) => valueAt(first, [key]))
        .find(isSet),
      targetPort: port,
    }));
    return this.#object('v1', 'Service', this.#text('service.name'), {
      spec: {
        ...this.#copied('service.', 'clusterIPs', 'ipFamilyPolicy'),
        clusterIP:
          this.#text('service.clusterIP') ??
          (this.#isRke2 ? this.#text('global.clusterDNS')?.split(',')[0] : undefined),
        selector: this.#set('service.selector') ?? this.#selector,
        type: this.#text('serviceType'),
        ports,
      },
    });
  }

  #probe(key: string, path: string, port: number): object | undefined {
    const timing = Object.keys(CHART_DEFAULTS.official.livenessProbe)
      .filter((field) => field !== 'enabled')
      .map((field) => [field, bare(this.#at(`${key}.${field}`))] as const);
    return this.#set(`${key}.enabled`)
      ? { httpGet: { path, port, scheme: 'HTTP' }, ...Object.fromEntries(timing) }
      : undefined;
  }

  #container(): object {
    const registry = this.#isRke2 ? this.#text('global.systemDefaultRegistry') : undefined;
    const tag = this.#text('image.tag') ?? this.release.appVersion;
    const secrets = this.#list('extraSecrets').map((secret) => ({
      name: textAt(secret, 'name'),
      mountPath: textAt(secret, 'mountPath'),
      readOnly: true,
    }));
    return {
      name: 'coredns',
      image: `${registry === undefined ? '' : `${registry}/`}${this.#text('image.repository') ?? ''}${tag === undefined ? '' : `:${tag}`}`,
      imagePullPolicy: this.#text('image.pullPolicy'),
      args: CONF_ARGS,
      volumeMounts: [
        { name: 'config-volume', mountPath: CONFIG_DIRECTORY },
        ...secrets,
        ...this.#list('extraVolumeMounts'),
      ],
      ports: this.#ports().map(({ name, port, protocol, servers }) => ({
        name,
        protocol,
        containerPort: port,
        hostPort: bare(servers.map((server) => valueAt(server, ['hostPort'])).findLast(isSet)),
      })),
      livenessProbe: this.#probe('livenessProbe', '/health', 8080),
      readinessProbe: this.#probe('readinessProbe', '/ready', 8181),
      ...this.#copied('', 'env', 'resources', 'securityContext'),
    };
  }

  #podSpec(): object {
    const isClusterService = isSet(this.#at('isClusterService'));
    const critical =
      this.#isRke2 && isClusterService ? [{ key: 'CriticalAddonsOnly', operator: 'Exists' }] : [];
    const items = [...this.files().keys()].map((key) => ({ key, path: key }));
    const secrets = this.#list('extraSecrets').map((secret) => textAt(secret, 'name'));
    return {
      ...this.#copied(
        '',
        'priorityClassName',
        'affinity',
        'topologySpreadConstraints',
        'nodeSelector',
        'initContainers',
      ),
      securityContext: this.#set('podSecurityContext'),
      serviceAccountName: this.#account,
      automountServiceAccountToken: this.#at('automountServiceAccountToken') === false ? false : undefined,
      dnsPolicy: isClusterService ? this.#text('deployment.dnsPolicy') : undefined,
      dnsConfig: this.#set('deployment.dnsConfig'),
      tolerations: [...critical, ...this.#list('tolerations')],
      imagePullSecrets: this.#set('image.pullSecrets'),
      containers: [this.#container(), ...this.#list('extraContainers')],
      volumes: [
        { name: 'config-volume', configMap: { name: this.#fullName, items } },
        ...secrets.map((name) => ({ name, secret: { secretName: name } })),
        ...this.#list('extraVolumes'),
      ],
    };
  }

  #deployment(): object {
    const isScaled = ['autoscaler.enabled', 'hpa.enabled'].map((key) => this.#at(key)).some(isSet);
    const replicas = bare(this.#at('replicaCount'));
    const [maxUnavailable, maxSurge] = ['maxUnavailable', 'maxSurge'].map((key) =>
      bare(this.#at(`rollingUpdate.${key}`)),
    );
    const labels = ['customLabels', 'podLabels'].reduce<unknown>(
      (all, key) => merged(all, this.#set(key) ?? {}),
      this.#selector,
    );
    return this.#object('apps/v1', 'Deployment', this.#text('deployment.name'), {
      spec: {
        replicas: isScaled ? undefined : replicas,
        strategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable, maxSurge } },
        selector: this.#set('deployment.selector') ?? { matchLabels: this.#selector },
        template: { metadata: { labels }, spec: this.#podSpec() },
      },
    });
  }
}
