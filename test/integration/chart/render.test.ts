import { readdirSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { WEBHOOK_RULES } from '../../../scripts/chart/webhook-rules.js';
import { DISTRIBUTIONS } from '../../../src/catalog/distributions.js';
import { NODE_LOCAL_NAMES } from '../../../src/catalog/node-local.js';
import { Scope } from '../../../src/model/scope.js';
import { parseSettings } from '../../../src/policy/policy-file.js';
import { CHART, render, template } from '../../support/chart.js';
import { describeWith } from '../../support/lab-programs.js';

const describeHelm = await describeWith('helm3', 'helm4');

const EXAMPLES = new URL('../../../examples/helm/', import.meta.url);
const VALIDATING = 'ValidatingWebhookConfiguration';
const MUTATING = 'MutatingWebhookConfiguration';
const ALL_OFF = { permissions: false, placement: false, networkPolicies: false };
const PEM = '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n';

describeHelm('the rendered chart', () => {
  it('is the same every time and with Helm 3 and 4, and holds no certificate, lookup or hook', async () => {
    const [first, second, third] = [await render(), await render(), await render({ helm: 'helm3' })];
    expect(second.text).toBe(first.text);
    // The two put kinds that they do not know, such as Lease, in different places.
    const documentsOf = ({ text }) => `\n${text}\n`.replace(/\n+/g, '\n').split(/^---$/m).sort();
    expect(documentsOf(third)).toEqual(documentsOf(first));
    expect(first.text).not.toMatch(/caBundle:|helm\.sh\/hook|BEGIN /);
    expect(first.one('Secret')).not.toHaveProperty('data');
    for (const name of readdirSync(`${CHART}/templates`)) {
      expect(readFileSync(`${CHART}/templates/${name}`, 'utf8')).not.toMatch(
        /\b(lookup|genCA|rand[A-Z]\w+|now) /,
      );
    }
  });

  it('stays up, and needs no cluster DNS', async () => {
    const { one } = await render();
    expect(one('Deployment').spec).toMatchObject({
      replicas: 2,
      strategy: { rollingUpdate: { maxUnavailable: 0 } },
      template: {
        spec: {
          dnsPolicy: 'Default',
          priorityClassName: 'system-cluster-critical',
          topologySpreadConstraints: [
            { topologyKey: 'kubernetes.io/hostname' },
            { topologyKey: 'topology.kubernetes.io/zone' },
          ],
          containers: [{ securityContext: { readOnlyRootFilesystem: true } }],
        },
      },
    });
    expect(one('PodDisruptionBudget').spec.maxUnavailable).toBe(1);
    for (const kind of [VALIDATING, MUTATING]) {
      expect(one(kind).metadata.annotations).toEqual({ 'admissions.enforcer/disabled': 'true' });
      for (const webhook of one(kind).webhooks)
        expect(webhook).toMatchObject({ sideEffects: 'NoneOnDryRun' });
    }
  });

  it.each([
    ['1.28.0', {}, ['changes.coredns-guard.io']],
    ['v1.30.4-eks-a737599', {}, ['changes.coredns-guard.io']],
    ['1.37.0', {}, ['changes.coredns-guard.io']],
    ['1.34.3', { policy: { mode: 'warn' } }, []],
    ['1.34.3', { policy: { mode: 'audit' } }, []],
    ['1.34.3', { webhook: { failClosed: false } }, []],
    ['1.27.9', {}, []],
  ])('on %s with %j, only %j fails closed', async (version, values, expected) => {
    const { one, text } = await render({ values }, '--kube-version', version);
    const webhooks = [...one(VALIDATING).webhooks, ...one(MUTATING).webhooks];
    const closed = webhooks.filter(({ failurePolicy }) => failurePolicy !== 'Ignore');
    expect(closed.map(({ name }) => name)).toEqual(expected);
    expect(text.includes('matchConditions')).toBe(version !== '1.27.9');
  });

  it.each(Object.values(DISTRIBUTIONS))(
    'matches all that the server guards on $name',
    async (distribution) => {
      const policies = [{ distribution: distribution.name }, ...(distribution.marker ? [{}] : [])];
      for (const policy of policies) {
        const { one } = await render({ values: { policy } });
        const parsed = parseSettings(one('ConfigMap').data['policy.yaml']);
        if (!parsed.ok) throw new Error(parsed.faults[0].message);
        const scope = new Scope(parsed.settings, distribution);
        const { expression } = one(MUTATING).webhooks[0].matchConditions[0];
        const ofConfigMaps = one(VALIDATING).webhooks.find(({ name }) => name.startsWith('configmaps.'));
        for (const name of scope.configMapsIn('kube-system')) {
          if (NODE_LOCAL_NAMES.includes(name))
            expect(ofConfigMaps.matchConditions[0].expression).toContain(`"${name}"`);
          else expect(expression).toContain(`"kube-system/${name}"`);
        }
        expect(expression).toContain(`"k8s-app=${distribution.podLabel}"`);
      }
    },
  );

  it('limits RBAC by namespace and by name', async () => {
    const policy = { targets: [{ namespace: 'dns', name: 'edge', configMaps: ['zones'] }] };
    const { all } = await render(
      {
        namespace: 'guard',
        values: { policy, rbac: { readAnyConfigMap: false }, surroundings: ALL_OFF },
      },
      '--kube-version=1.34.3',
    );
    const rights = [...all('ClusterRole'), ...all('Role')].flatMap(({ metadata, rules }) =>
      rules.map(
        (rule) =>
          `${metadata.namespace ?? '*'}: ${rule.verbs} ${rule.resources} ${rule.resourceNames ?? '*'}`,
      ),
    );
    expect(rights).toEqual([
      '*: create subjectaccessreviews *',
      '*: list nodes *',
      '*: get,list,watch,patch,delete validatingwebhookconfigurations,mutatingwebhookconfigurations coredns-guard',
      '*: break-glass policies *',
      '*: list,watch namespaces guard',
      'guard: get,create,patch secrets coredns-guard-states',
      'guard: list pods *',
      'guard: get,list,watch,patch configmaps coredns-guard',
      'guard: create events *',
      'guard: get,create,patch secrets coredns-guard-ca',
      'dns: get,list,watch configmaps edge,edge-custom,zones,node-local-dns,nodelocaldns',
      'dns: create events *',
      'dns: get,list,watch deployments,daemonsets,replicasets *',
      'dns: get,list,watch pods *',
      'dns: get pods/log *',
      'dns: get,list,watch endpointslices *',
      'dns: get,list,watch services,endpoints *',
      'dns: list,watch networkpolicies *',
      'dns: get,create,patch reports coredns-guard',
      'dns: get,create,patch policyreports coredns-guard',
      'kube-system: get,list,watch configmaps kubeadm-config,node-local-dns,nodelocaldns,kubelet-config',
      'kube-system: create events *',
      'kube-system: get,list,watch daemonsets node-local-dns,nodelocaldns',
      'kube-system: get helmcharts,helmchartconfigs *',
      'kube-system: get,create,patch reports coredns-guard',
      'kube-system: get,create,patch policyreports coredns-guard',
      'guard: get,list,watch,create,patch leases coredns-guard-record',
    ]);
    expect(all('ClusterRoleBinding').map(({ roleRef }) => roleRef.name)).toEqual([
      'coredns-guard',
      'coredns-guard-namespace',
    ]);
  });

  it.each([
    ['permissions', 'clusterroles clusterrolebindings', 'serviceaccounts'],
    ['placement', 'nodes priorityclasses', 'limitranges resourcequotas'],
    [
      'networkPolicies',
      'networkpolicies ciliumnetworkpolicies ciliumclusterwidenetworkpolicies networkpolicies globalnetworkpolicies adminnetworkpolicies baselineadminnetworkpolicies clusternetworkpolicies namespaces',
      '',
    ],
  ])(
    'with surroundings.%s alone, adds only reads and a webhook that fails open within 2 s',
    async (group, everywhere, beside) => {
      const without = await render({ values: { surroundings: ALL_OFF } });
      const chart = await render({ values: { surroundings: { ...ALL_OFF, [group]: true } } });
      const added = (kind) => {
        const had = new Set(
          without.all(kind).flatMap(({ rules }) => rules.map((rule) => JSON.stringify(rule))),
        );
        const rules = chart
          .all(kind)
          .flatMap((role) => role.rules.filter((rule) => !had.has(JSON.stringify(rule))));
        for (const { verbs } of rules) expect(verbs).toEqual(['list', 'watch']);
        return rules.flatMap(({ resources }) => resources).join(' ');
      };
      expect([added('ClusterRole'), added('Role')]).toEqual([everywhere, beside]);
      const webhookOf = ({ one }) =>
        one(VALIDATING).webhooks.find(({ name }) => name.startsWith(group.toLowerCase()));
      expect(webhookOf(chart)).toMatchObject({ failurePolicy: 'Ignore', timeoutSeconds: 2 });
      expect(JSON.stringify(webhookOf(chart).rules)).not.toMatch(/"(nodes|pods|namespaces)"/);
      // Those beside CoreDNS stay.
      expect(webhookOf(without)?.namespaceSelector.matchExpressions[0].values).toEqual(
        group === 'networkPolicies' ? ['kube-system'] : undefined,
      );
      expect(without.one('Deployment').spec.template.spec.containers[0].args).toContain(
        '--skip-surroundings=networkPolicies,permissions,placement',
      );
    },
  );

  it.each([
    [{ kamaji: true }, ['tenantcontrolplanes', 'kamajicontrolplanes']],
    [{ clusterApi: true }, ['kubeadmcontrolplanes']],
  ])('with controlPlanes %j, sees %j in every namespace and fails open', async (controlPlanes, resources) => {
    const { one } = await render({ values: { policy: { controlPlanes } } });
    for (const kind of [VALIDATING, MUTATING]) {
      const webhook = one(kind).webhooks.at(-1);
      expect(webhook).not.toHaveProperty('namespaceSelector');
      expect(webhook).toMatchObject({
        failurePolicy: 'Ignore',
        rules: resources.map((name) => ({
          resources: [name],
          apiVersions: ['*'],
          operations: ['CREATE', 'UPDATE'],
        })),
      });
    }
    for (const name of resources)
      expect(one('ClusterRole').rules).toContainEqual(
        expect.objectContaining({ resources: [name], verbs: ['list'] }),
      );
    expect(one('ClusterRole').rules.at(-1)).toMatchObject({ resources: ['events'] });
  });

  it('registers each rule once before match conditions exist, in the target namespaces only', async () => {
    const { one } = await render({}, '--kube-version=1.27.9');
    for (const [kind, rules] of [
      [VALIDATING, WEBHOOK_RULES.validate],
      [MUTATING, WEBHOOK_RULES.mutate],
    ] as const) {
      expect(one(kind).webhooks.flatMap((webhook) => webhook.rules)).toEqual(
        expect.arrayContaining(Object.values(rules)),
      );
      expect(one(kind).webhooks.flatMap((webhook) => webhook.rules)).toHaveLength(Object.keys(rules).length);
      for (const { namespaceSelector } of one(kind).webhooks.filter(
        ({ name }) => !name.startsWith('networkpolicies'),
      ))
        expect(namespaceSelector.matchExpressions[0].values).toEqual(['kube-system']);
    }
  });

  it('opens the ConfigMaps of a namespace for a trailing *, and fails open for them', async () => {
    const policy = { targets: [{ namespace: 'dns', configMaps: ['zones-*'] }] };
    const { all, one } = await render({ values: { policy, rbac: { readAnyConfigMap: false } } });
    const limits = all('Role').flatMap(({ metadata, rules }) =>
      rules[0].resources[0] === 'configmaps' ? [[metadata.namespace, 'resourceNames' in rules[0]]] : [],
    );
    expect(Object.fromEntries(limits)).toEqual({ dns: false, 'kube-system': true });
    const matching = one(VALIDATING).webhooks.filter((webhook) =>
      JSON.stringify(webhook).includes('dns/zones-'),
    );
    expect(matching).toMatchObject([{ name: 'configmaps.coredns-guard.io', failurePolicy: 'Ignore' }]);
  });

  it.each([
    [{}, true],
    [{ audit: null }, true],
    [{ audit: { dnsQuery: false } }, false],
  ])('with %j, the audit asks DNS and may do so: %s', async (values, asks) => {
    const { one } = await render({ values: { ...values, networkPolicy: { enabled: true } } });
    expect(one('Deployment').spec.template.spec.containers[0].args.includes('--dns-query')).toBe(asks);
    const toTargets = {
      ports: [{ protocol: 'UDP' }],
      to: [{ namespaceSelector: { matchExpressions: [{ values: ['kube-system'] }] } }],
    };
    expect(one('NetworkPolicy').spec.egress.slice(2)).toMatchObject(asks ? [toTargets] : []);
  });

  it('keeps the time-out short for the rest of the path', async () => {
    const { webhooks } = (await render({ values: { webhook: { timeoutSeconds: 30 } } })).one(VALIDATING);
    expect(webhooks.map(({ timeoutSeconds }) => timeoutSeconds).join()).toMatch(/^30,30(,10){5}(,2)+$/);
  });

  it.each(['helm3', 'helm4'] as const)('takes a bare off for a rule, with %s', async (helm) => {
    const values = 'policy:\n  rules:\n    corefile-lint: off\n    version-match: warn\n';
    const { metadata, data } = (await render({ helm, values })).one('ConfigMap');
    expect(parseSettings(data['policy.yaml'])).toMatchObject({
      settings: { rules: { 'corefile-lint': 'off', 'version-match': 'warn' } },
    });
    // `status` finds the installed policy by this label.
    expect(metadata.labels['app.kubernetes.io/name']).toBe('coredns-guard');
  });

  it('leaves break-glass out when the policy does', async () => {
    const { text } = await render({ values: { policy: { breakGlass: false } } });
    expect(text).not.toMatch(/coredns-guard(\.io\/|-)break-glass/);
  });

  it('names the image by registry, tag and digest', async () => {
    const digest = `sha256:${'a'.repeat(64)}`;
    const values = {
      image: { registry: 'mirror.example.com:5000/', tag: '2', digest },
      imagePullSecrets: [{ name: 'mirror' }],
    };
    expect((await render({ values })).one('Deployment').spec.template.spec).toMatchObject({
      imagePullSecrets: [{ name: 'mirror' }],
      containers: [{ image: `mirror.example.com:5000/coredns-guard:2@${digest}` }],
    });
  });

  it('can roll on the host network with no spare node', async () => {
    const { spec } = (await render({ values: { hostNetwork: true } })).one('Deployment');
    expect(spec.strategy.rollingUpdate).toEqual({ maxSurge: 0, maxUnavailable: 1 });
    expect(spec.template.spec).toMatchObject({ hostNetwork: true, dnsPolicy: 'Default' });
  });

  it("takes cert-manager's certificate, and then has no CA of its own", async () => {
    const issuerRef = { kind: 'ClusterIssuer', name: 'company' };
    const { one, all, text } = await render({
      namespace: 'guard',
      values: { tls: { source: 'cert-manager', issuerRef } },
    });
    expect(all('Certificate')).toMatchObject([
      {
        metadata: { name: 'coredns-guard' },
        spec: { issuerRef, secretName: 'coredns-guard-tls', dnsNames: ['coredns-guard.guard.svc'] },
      },
    ]);
    expect(one('Deployment').spec.template.spec.volumes[1].secret.secretName).toBe('coredns-guard-tls');
    for (const kind of [VALIDATING, MUTATING]) {
      expect(one(kind).metadata.annotations['cert-manager.io/inject-ca-from']).toBe('guard/coredns-guard');
    }
    expect(text).not.toMatch(/coredns-guard-ca\b|--ca-secret/);
  });

  it('takes your own Secret and CA', async () => {
    const { one } = await render({
      values: { tls: { source: 'secret', secretName: 'mine', caBundle: PEM } },
    });
    expect(one('Deployment').spec.template.spec.volumes[1].secret.secretName).toBe('mine');
    for (const { clientConfig } of [...one(VALIDATING).webhooks, ...one(MUTATING).webhooks]) {
      expect(atob(clientConfig.caBundle)).toBe(PEM);
    }
  });

  it.each(readdirSync(EXAMPLES))('passes on the policy of examples/helm/%s', async (name) => {
    const values = parse(readFileSync(new URL(name, EXAMPLES), 'utf8'));
    const policyFile = (await render({ values })).one('ConfigMap').data['policy.yaml'];
    expect(parse(policyFile)).toEqual(values.policy ?? {});
    expect(parseSettings(policyFile)).toMatchObject({ ok: true });
  });

  it.each([
    [{ policy: { mdoe: 'warn' } }, 'mdoe'],
    [{ policy: { mode: 'enforcing' } }, 'policy/mode'],
    [{ policy: { rules: { 'corefile-lint': true } } }, 'policy/rules/corefile-lint'],
    [{ replicaCount: 3 }, 'replicaCount'],
    [{ image: { digest: 'abc' } }, 'image/digest'],
    [{ port: 443 }, 'port'],
    [{ port: 8080 }, 'port and opsPort are both 8080'],
    [{ hostNetwork: true, port: 10250 }, "port 10250 is the kubelet's"],
    [{ tls: { source: 'secret' } }, 'tls.secretName is empty'],
    [{ tls: { source: 'secret', secretName: 'mine' } }, 'which CA to trust'],
    [{ tls: { secretName: 'mine' } }, 'Set tls.source=secret'],
    [{ tls: { issuerRef: { name: 'company' } } }, 'Set tls.source=cert-manager'],
  ])('refuses %j', async (values, cause) => {
    expect(await template({ values })).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
  });
});
