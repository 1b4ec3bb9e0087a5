// The chart's values. Their defaults are in values.yaml; their schema and their docs are generated from here.
import { z } from 'zod';
import type { SurroundingsGroup } from '../../src/kube/kinds/kind.js';
import { policyJsonSchema } from '../../src/policy/policy-file.js';

const strings = z.record(z.string(), z.string());
const kubernetesObject = z.looseObject({});
const kubernetesList = z.array(kubernetesObject);
const port = z.int().min(1).max(65_535);
// The guard is not root and has no capabilities.
const unprivilegedPort = port.min(1024);

const values = z.strictObject({
  policy: kubernetesObject.describe(
    'The content of the [policy file](policy.md). The webhook rules and the RBAC follow it',
  ),
  image: z.strictObject({
    registry: z.string().describe('Put in front of the repository, such as `registry.example.com`'),
    repository: z.string().min(1).describe('The image that you [built](install.md#build-the-image)'),
    tag: z.string().describe("Empty means the chart's `appVersion`"),
    digest: z
      .string()
      .regex(/^(sha256:[0-9a-f]{64})?$/)
      .describe('`sha256:…`. It takes precedence over the tag'),
    pullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']).describe("The container's pull policy"),
  }),
  imagePullSecrets: z
    .array(z.strictObject({ name: z.string() }))
    .optional()
    .describe('Such as `[{name: mirror}]`'),
  replicas: z.int().min(0).describe('With fewer than two, losing one pod takes the guard down'),
  logLevel: z.enum(['debug', 'info', 'warn', 'error']).describe('The least severe level that is logged'),
  auditIntervalSeconds: z.int().min(1).describe('How often the live objects are checked'),
  shutdownDelaySeconds: z
    .int()
    .min(0)
    .describe('How long a stopping pod keeps answering, while the Service forgets it'),
  // Optional, like every value added since 0.1.0: `helm upgrade --reuse-values` leaves out new defaults.
  audit: z
    .strictObject({
      dnsQuery: z
        .boolean()
        .optional()
        .describe(
          'At each audit, [ask the DNS Service](install.md#the-guards-dns-query) for `kubernetes.default`',
        ),
      reports: z
        .boolean()
        .optional()
        .describe("Keep the audit's results in [reports](fleet.md#reports), where the cluster has their CRD"),
    })
    .optional(),
  port: unprivilegedPort.describe('The HTTPS port that the API server calls'),
  opsPort: unprivilegedPort.describe('The HTTP port of the probes and the metrics'),
  hostNetwork: z
    .boolean()
    .describe('For control planes that [cannot reach pods](platforms.md#the-api-server-cannot-reach-pods)'),
  webhook: z.strictObject({
    failClosed: z
      .boolean()
      .describe('`false` admits every write [while the guard is down](install.md#while-the-guard-is-down)'),
    timeoutSeconds: z
      .int()
      .min(1)
      .max(30)
      .describe(
        'How long the API server waits for an answer. [Some webhooks](install.md#which-writes-reach-the-guard) wait less',
      ),
    labels: strings.describe('Added to both webhook configurations'),
    annotations: strings.describe('Added to both webhook configurations'),
  }),
  tls: z.strictObject({
    source: z
      .enum(['self-managed', 'cert-manager', 'secret'])
      .describe('Where the [certificate](certificates.md) comes from'),
    issuerRef: z
      .strictObject({ name: z.string(), kind: z.string(), group: z.string() })
      .partial()
      .describe("With `cert-manager`: your issuer. Empty makes a CA of the chart's own"),
    secretName: z.string().describe('With `secret`: a Secret that holds `tls.crt` and `tls.key`'),
    caBundle: z
      .string()
      .regex(/^$|-----BEGIN CERTIFICATE-----/)
      .describe("With `secret`: that certificate's CA, as PEM"),
  }),
  rbac: z.strictObject({
    readAnyConfigMap: z
      .boolean()
      .describe(
        '`false` limits reads to the guarded ConfigMaps. Any other that CoreDNS mounts goes unchecked. A [trailing `*`](install.md#permissions) in `configMaps` lifts the limit',
      ),
  }),
  surroundings: z
    .strictObject({
      permissions: z.boolean().describe('Read and judge the roles, bindings and account of the DNS pods'),
      placement: z.boolean().describe('Read and judge what decides whether the next pod fits'),
      networkPolicies: z
        .boolean()
        .describe("Read and judge policies outside the targets' namespaces, and Cilium's and Calico's"),
    } satisfies Record<SurroundingsGroup, unknown>)
    .partial()
    .optional(),
  resources: kubernetesObject.optional().describe("The container's requests and limits"),
  priorityClassName: z.string().optional().describe('Empty sets none'),
  tolerations: kubernetesList.optional().describe('By default, those of CoreDNS'),
  nodeSelector: strings.optional().describe("The pods' node selector"),
  affinity: kubernetesObject.optional().describe("The pods' affinity"),
  spreadAcross: z
    .array(z.string())
    .optional()
    .describe('Node labels across which the replicas are spread, where they can be'),
  podDisruptionBudget: z.strictObject({
    enabled: z.boolean().describe('Lets a drain evict one replica at a time'),
  }),
  podSecurityContext: kubernetesObject.optional().describe('Meets the `restricted` Pod Security level'),
  podLabels: strings.describe('Added to the pods'),
  podAnnotations: strings.describe('Added to the pods'),
  extraEnv: kubernetesList.optional().describe('Environment variables for the container'),
  networkPolicy: z.strictObject({
    enabled: z.boolean().describe('Allows only the two ports in, and only the API server and DNS out'),
    webhookFrom: kubernetesList.describe('The peers that may call `port`. Empty means any'),
    metricsFrom: kubernetesList.describe('The peers that may call `opsPort`. Empty means any'),
    apiServerPorts: z.array(port).min(1).describe('The ports that the guard may dial'),
  }),
  serviceMonitor: z.strictObject({
    enabled: z.boolean().describe("Needs the Prometheus Operator's CRDs"),
    interval: z
      .string()
      .regex(/^([0-9]+(ms|s|m|h))+$/)
      .describe('Between scrapes'),
    labels: strings.describe('For the selector of your Prometheus'),
  }),
  prometheusRule: z.strictObject({
    enabled: z
      .boolean()
      .describe("[Alerts](install.md#alerts). They expect the ServiceMonitor's `job` label"),
    labels: strings.describe('For the selector of your Prometheus'),
    runbookUrl: z
      .string()
      .regex(/^[^#\s]+$/)
      .optional()
      .describe(
        'The address of your copy of the [runbooks](runbooks.md). Each alert adds its own `#` anchor',
      ),
  }),
  dashboard: z
    .strictObject({
      enabled: z
        .boolean()
        .describe("A [Grafana dashboard](fleet.md#the-dashboard), as a ConfigMap for Grafana's sidecar"),
      namespace: z.string().describe("Where the sidecar looks. Empty means the release's namespace"),
      labels: strings.describe('What the sidecar selects'),
      annotations: strings.describe("Such as the sidecar's folder annotation"),
    })
    .partial()
    .optional(),
  fullnameOverride: z
    .string()
    .regex(/^([a-z]([-a-z0-9]*[a-z0-9])?)?$/)
    .describe("The name of the chart's objects. Empty derives it from the release's"),
});

export type JsonSchema = z.core.JSONSchema.BaseSchema;

/** Helm reads YAML 1.1, in which a bare `off` is false. The chart turns it back. */
function allowingBareOff(policy: JsonSchema): JsonSchema {
  const rules = policy.properties?.rules as JsonSchema;
  const severities = Object.entries(rules.properties as Record<string, JsonSchema>).map(
    ([id, severity]): [string, JsonSchema] => [
      id,
      { ...severity, type: undefined, enum: [...(severity.enum ?? []), false] },
    ],
  );
  return {
    ...policy,
    properties: { ...policy.properties, rules: { ...rules, properties: Object.fromEntries(severities) } },
  };
}

/** Go cannot compile a look-around, and one such pattern makes Helm refuse the chart. The guard still checks it. */
function withoutLookArounds(schema: JsonSchema): JsonSchema {
  const text = JSON.stringify(schema, (key, value: unknown) =>
    key === 'pattern' && typeof value === 'string' && /\(\?<?[=!]/.test(value) ? undefined : value,
  );
  return JSON.parse(text) as JsonSchema;
}

/** In draft 7, the newest that every Helm 3 reads. */
export function valuesJsonSchema(): JsonSchema {
  const schema = z.toJSONSchema(values, { target: 'draft-7' });
  const policy = {
    ...allowingBareOff(withoutLookArounds(policyJsonSchema())),
    $schema: undefined,
    description: values.shape.policy.description,
  };
  // A parent chart hands `global` to every subchart, and by convention switches one with `enabled`.
  const subchart = { global: { type: 'object' }, enabled: { type: 'boolean' } } as const;
  return { ...schema, properties: { ...schema.properties, policy, ...subchart } };
}
