// The parts of a pod template that decide whether CoreDNS starts. A change to nothing else is a restart.
import * as z from 'zod/mini';
import { listOfItems, maybe, optionalNumber, optionalText, textMap } from './fields.js';
import { schedulingFields, schedulingOf } from './pod-scheduling.js';
import { resourceListSchema } from './quantity.js';

export const portSchema = z.union([z.number(), z.string()]);

const exec = maybe(z.object({ command: listOfItems(z.string()) }));

const probe = maybe(
  z.object({
    httpGet: maybe(
      z.object({ port: portSchema, path: optionalText, host: optionalText, scheme: optionalText }),
    ),
    tcpSocket: maybe(z.object({ port: portSchema, host: optionalText })),
    exec,
    grpc: maybe(z.object({})),
  }),
);

// A container's own value wins over the pod's.
const runAs = { runAsUser: optionalNumber, runAsGroup: optionalNumber, runAsNonRoot: maybe(z.boolean()) };

const containerSecurity = z.object({
  ...runAs,
  privileged: maybe(z.boolean()),
  readOnlyRootFilesystem: maybe(z.boolean()),
  capabilities: maybe(z.object({ add: listOfItems(z.string()), drop: listOfItems(z.string()) })),
});

const podSecurity = z.object({
  ...runAs,
  fsGroup: optionalNumber,
  supplementalGroups: listOfItems(z.number()),
  sysctls: listOfItems(z.object({ name: z.string(), value: optionalText })),
});

const resources = maybe(z.object({ limits: resourceListSchema, requests: resourceListSchema }));

const valueFrom = maybe(
  z.object({
    configMapKeyRef: maybe(z.object({ name: optionalText, key: optionalText, optional: maybe(z.boolean()) })),
    secretKeyRef: maybe(z.object({ name: optionalText, key: optionalText })),
    fieldRef: maybe(z.object({ fieldPath: optionalText })),
  }),
);

const reference = maybe(z.object({ name: optionalText }));

const container = z.object({
  name: optionalText,
  image: optionalText,
  imagePullPolicy: optionalText,
  restartPolicy: optionalText,
  command: listOfItems(z.string()),
  args: listOfItems(z.string()),
  workingDir: optionalText,
  env: listOfItems(z.object({ name: z.string(), value: optionalText, valueFrom })),
  envFrom: listOfItems(z.object({ prefix: optionalText, configMapRef: reference, secretRef: reference })),
  ports: listOfItems(
    z.object({
      name: optionalText,
      protocol: optionalText,
      containerPort: optionalNumber,
      hostPort: optionalNumber,
    }),
  ),
  volumeMounts: listOfItems(
    z.object({ name: z.string(), mountPath: z.string(), subPath: optionalText, subPathExpr: optionalText }),
  ),
  livenessProbe: probe,
  readinessProbe: probe,
  startupProbe: probe,
  securityContext: maybe(containerSecurity),
  lifecycle: maybe(z.object({ postStart: maybe(z.object({ exec })) })),
  resources,
});

// The API server fills this in, so a manifest without it must read the same as the stored object.
const defaultMode = z.pipe(
  optionalNumber,
  z.transform((mode) => mode ?? 0o644),
);

const configMapSource = z.object({
  name: optionalText,
  items: listOfItems(z.object({ key: z.string(), path: z.string(), mode: optionalNumber })),
  optional: maybe(z.boolean()),
});

const volume = z.object({
  name: z.string(),
  configMap: maybe(z.extend(configMapSource, { defaultMode })),
  projected: maybe(
    z.object({ defaultMode, sources: listOfItems(z.object({ configMap: maybe(configMapSource) })) }),
  ),
  image: maybe(z.object({ reference: optionalText })),
  secret: maybe(z.object({ secretName: optionalText })),
  hostPath: maybe(z.object({ path: optionalText })),
});

const podSpec = z.object({
  ...schedulingFields,
  containers: listOfItems(container),
  initContainers: listOfItems(container),
  volumes: listOfItems(volume),
  serviceAccountName: optionalText,
  serviceAccount: optionalText,
  automountServiceAccountToken: maybe(z.boolean()),
  enableServiceLinks: maybe(z.boolean()),
  securityContext: maybe(podSecurity),
  resources,
  hostNetwork: maybe(z.boolean()),
  hostAliases: listOfItems(z.object({ ip: optionalText, hostnames: listOfItems(z.string()) })),
  dnsPolicy: optionalText,
  dnsConfig: maybe(z.object({ nameservers: listOfItems(z.string()) })),
});

export const podTemplateSchema = z.pipe(
  z.object({ metadata: maybe(z.object({ labels: textMap })), spec: podSpec }),
  z.transform(({ metadata, spec }) => ({
    labels: metadata?.labels ?? new Map<string, string>(),
    containers: spec.containers,
    initContainers: spec.initContainers,
    volumes: spec.volumes,
    serviceAccount: spec.serviceAccountName ?? spec.serviceAccount ?? 'default',
    refusesToken: spec.automountServiceAccountToken === false,
    refusesServiceLinks: spec.enableServiceLinks === false,
    /** It gets a token even if its ServiceAccount gives none by default. */
    asksForToken: spec.automountServiceAccountToken === true,
    securityContext: spec.securityContext,
    resources: spec.resources,
    hostNetwork: spec.hostNetwork ?? false,
    hostAliases: spec.hostAliases,
    dnsPolicy: spec.dnsPolicy ?? 'ClusterFirst',
    nameservers: spec.dnsConfig?.nameservers ?? [],
    scheduling: schedulingOf(spec),
  })),
);

export type PodTemplate = z.output<typeof podTemplateSchema>;
export type Container = z.output<typeof container>;
export type Probe = NonNullable<z.output<typeof probe>>;
export type Volume = z.output<typeof volume>;
export type ConfigMapSource = z.output<typeof configMapSource>;

export const PROBES = ['startupProbe', 'livenessProbe', 'readinessProbe'] as const;

export const POD_SPEC_PATH = '/spec/template/spec';

/** The containers and the init containers, each with a JSON pointer to it. */
export const containersOf = (pod: PodTemplate): { container: Container; path: string }[] =>
  (['containers', 'initContainers'] as const).flatMap((list) =>
    pod[list].map((container, index) => ({ container, path: `${POD_SPEC_PATH}/${list}/${index}` })),
  );

/** One entry for each source of the volume; undefined stands for a source that is not a ConfigMap. */
export function sourcesOf({ configMap, projected }: Volume): (ConfigMapSource | undefined)[] {
  return projected ? projected.sources.map((source) => source.configMap) : [configMap];
}

export function configMapSources(pod: PodTemplate): ConfigMapSource[] {
  return pod.volumes.flatMap(sourcesOf).filter((source) => source !== undefined);
}

export function mountedConfigMaps(pod: PodTemplate): string[] {
  return configMapSources(pod).flatMap(({ name }) => name ?? []);
}

/** Whether another container runs beside CoreDNS, and so shares its addresses. */
export const hasSidecar = ({ containers, initContainers }: PodTemplate): boolean =>
  containers.length > 1 || initContainers.some(({ restartPolicy }) => restartPolicy === 'Always');

/** Whether a container other than `main` says that it listens on the port. */
export const sidecarDeclares = (pod: PodTemplate, main: Container, port: number): boolean =>
  [...pod.containers, ...pod.initContainers.filter(({ restartPolicy }) => restartPolicy === 'Always')].some(
    (each) => each !== main && each.ports.some(({ containerPort }) => containerPort === port),
  );

/** A port number, or the number behind a container port's name. */
export function portNumber(port: number | string, { ports }: Container): number | undefined {
  return typeof port === 'number' ? port : ports.find(({ name }) => name === port)?.containerPort;
}
