import { beforeAll, expect, it } from 'vitest';
import { parse } from 'yaml';
import { CHART, render } from '../support/chart.js';
import { describeWith } from '../support/lab-programs.js';
import { fixture, listWith, readData } from './support.js';

const describeHelm = await describeWith('helm4');

const values = { ...readData(fixture('values.yaml')), policy: readData(fixture('policy.yaml')) };
const defaults = readData(fixture('default-values.yaml'));
const renderWith = (values) => render({ values }, '--kube-version=1.32.3');

describeHelm('chart values', () => {
  let chart;
  beforeAll(async () => {
    chart = await renderWith(values);
  });

  it('keep their defaults, but for the memory limit, which the changelog raises', () => {
    const grown = (value) => {
      if (Array.isArray(value)) return expect.arrayContaining(value);
      if (typeof value !== 'object') return value;
      return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, grown(inner)]));
    };
    const resources = { ...defaults.resources, limits: { memory: '320Mi' } };
    expect(readData(`${CHART}/values.yaml`)).toMatchObject(grown({ ...defaults, resources }));
  });

  it('keep the names and the selector that an upgrade cannot change', async () => {
    const { one } = await renderWith(defaults);
    expect(one('Deployment').spec.selector).toEqual({
      matchLabels: {
        'app.kubernetes.io/name': 'coredns-guard',
        'app.kubernetes.io/instance': 'coredns-guard',
      },
    });
    expect(one('Secret').metadata.name).toBe('coredns-guard-ca');
    for (const kind of ['Deployment', 'Service', 'PodDisruptionBudget', 'MutatingWebhookConfiguration'])
      expect(one(kind).metadata.name).toBe('coredns-guard');
    // A webhook's name is the prefix of its audit annotations.
    expect(one('MutatingWebhookConfiguration').webhooks).toEqual(
      listWith({ name: 'mutate.coredns-guard.io' }),
    );
    expect(one('ValidatingWebhookConfiguration').webhooks).toEqual(
      listWith(
        { name: 'changes.coredns-guard.io', failurePolicy: 'Fail' },
        { name: 'validate.coredns-guard.io', failurePolicy: 'Ignore' },
      ),
    );
  });

  it('shape the pods', () => {
    const { metadata, spec } = chart.one('Deployment');
    const { hostNetwork, priorityClassName, imagePullSecrets, tolerations, nodeSelector, affinity } = values;
    expect([metadata.name, spec.replicas]).toEqual(['dns-guard', 3]);
    expect(spec.template).toMatchObject({
      metadata: { labels: values.podLabels, annotations: values.podAnnotations },
      spec: {
        hostNetwork,
        priorityClassName,
        imagePullSecrets,
        tolerations,
        nodeSelector,
        affinity,
        securityContext: values.podSecurityContext,
        topologySpreadConstraints: listWith({ topologyKey: 'example.com/rack' }),
        volumes: listWith({ secret: expect.objectContaining({ secretName: 'guard-serving' }) }),
      },
    });
    expect(spec.template.spec.containers[0]).toMatchObject({
      image: `registry.example.com/platform/guard:build-7@${values.image.digest}`,
      imagePullPolicy: 'Never',
      args: expect.arrayContaining([
        '--port=10260',
        '--ops-port=10261',
        '--shutdown-delay=15',
        '--audit-interval=120',
        '--log-level=debug',
      ]),
      env: listWith(...values.extraEnv),
      resources: values.resources,
    });
    expect(chart.all('PodDisruptionBudget')).toEqual([]);
  });

  it('hand the policy to the guard, and limit what it reads', () => {
    expect(parse(chart.one('ConfigMap').data['policy.yaml'])).toMatchObject(values.policy);
    const { rules } = chart.all('Role').find(({ metadata }) => metadata.namespace === 'dns');
    expect(rules).toEqual(
      listWith({ resources: ['configmaps'], resourceNames: expect.arrayContaining(['resolver-zones']) }),
    );
  });

  it.each(['Validating', 'Mutating'])('shape the %s webhooks', (stage) => {
    const { metadata, webhooks } = chart.one(`${stage}WebhookConfiguration`);
    expect(metadata).toMatchObject({
      labels: values.webhook.labels,
      annotations: values.webhook.annotations,
    });
    expect(webhooks).toEqual(listWith({ name: 'controlplanes.coredns-guard.io' }));
    for (const webhook of webhooks)
      expect(webhook).toMatchObject({
        timeoutSeconds: /^(networkpolicies|permissions|placement)\./.test(webhook.name) ? 2 : 7,
        clientConfig: { caBundle: btoa(values.tls.caBundle) },
      });
  });

  it('fail open on request, even in enforce mode', async () => {
    const { webhooks } = (await renderWith({ ...values, policy: {} })).one('ValidatingWebhookConfiguration');
    expect(new Set(webhooks.map(({ failurePolicy }) => failurePolicy))).toEqual(new Set(['Ignore']));
  });

  it('add the network policy and the monitoring', () => {
    expect(chart.one('NetworkPolicy').spec).toMatchObject({
      ingress: listWith(
        { from: values.networkPolicy.webhookFrom },
        { from: values.networkPolicy.metricsFrom },
      ),
      egress: listWith({ ports: listWith({ port: 7443 }) }),
    });
    expect(chart.one('ServiceMonitor')).toMatchObject({
      metadata: { labels: values.serviceMonitor.labels },
      spec: { endpoints: listWith({ interval: '45s' }) },
    });
    const { metadata, spec } = chart.one('PrometheusRule');
    expect(metadata.labels).toMatchObject(values.prometheusRule.labels);
    expect(spec.groups.flatMap(({ rules }) => rules.map(({ alert }) => alert))).toEqual(
      expect.arrayContaining([
        'CorednsGuardDown',
        'CorednsGuardUnreachable',
        'CorednsOutOfPolicy',
        'CorednsGuardErrors',
        'CorednsGuardSlow',
        'CorednsGuardSnapshotStale',
        'CorednsGuardCertificateExpiring',
      ]),
    );
  });

  it("name cert-manager's issuer", async () => {
    const issuerRef = { kind: 'ClusterIssuer', name: 'platform' };
    const { one } = await renderWith({ ...values, tls: { source: 'cert-manager', issuerRef } });
    expect(one('Certificate').spec.issuerRef).toEqual(issuerRef);
  });
});
