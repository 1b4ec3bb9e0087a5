import { writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { controlPlanePrograms } from '../../../scripts/lab/control-plane.js';
import { GUARD_BUNDLE } from '../../../scripts/lab/guard.js';
import { corednsConfigMap, corednsDeployment, corefile } from '../../../scripts/lab/objects.js';
import { mustRun, run } from '../../../scripts/lab/process.js';
import { NEWEST_KUBERNETES, program } from '../../../scripts/lab/programs.js';
import { useControlPlane } from '../../support/lab-cluster.js';
import { describeWith } from '../../support/lab-programs.js';
import { dnsService, git, repositoryWith, withoutKubernetes } from '../../unit/check/repository.js';
import { configWith, folderWith, NEEDS_1_6_8, renamed, running, yamlOf } from '../../unit/check/support.js';

(await describeWith(...controlPlanePrograms(), 'kustomize'))('check against a real API server', () => {
  const { plane, guarded } = useControlPlane({ users: { nobody: [] } });
  const spare = renamed(configWith('loadbalence'), { name: 'spare', namespace: 'kube-system' });

  beforeAll(() =>
    plane().mustKubectl(['apply', '-f', '-'], { input: [configWith(), spare, running('1.6.7')] }),
  );

  async function denials(object, flags) {
    const args = [GUARD_BUNDLE, 'check', '-o', 'json', ...flags, '-'];
    const { code, stdout, stderr } = await run(process.execPath, args, { input: yamlOf(object) });
    expect(code, stderr).toBe(1);
    return JSON.parse(stdout).findings.filter(({ severity }) => severity === 'deny');
  }

  it("judges a Corefile for the running image, as it does from kubectl's dump", async () => {
    const write = corednsConfigMap(NEEDS_1_6_8);
    const fromCluster = await denials(write, ['--kubeconfig', plane().kubeconfig]);
    expect(fromCluster).toMatchObject([
      { rule: 'corefile-version', message: expect.stringContaining('runs 1.6.7') },
    ]);

    const dump = await plane().mustKubectl(['get', 'deploy,cm,svc', '-n', 'kube-system', '-o', 'yaml']);
    const live = join(folderWith({ 'live.yaml': dump }), 'live.yaml');
    // With --live only the version is read, which takes no permission.
    expect(await denials(write, ['--kubeconfig', plane().kubeconfigOf('nobody'), '--live', live])).toEqual(
      fromCluster,
    );
  });

  it('reads a ConfigMap that only the written Deployment mounts', async () => {
    const write = running('1.6.7');
    write.spec.template.spec.volumes[0].configMap.name = 'spare';
    expect(await denials(write, ['--kubeconfig', plane().kubeconfig])).toMatchObject([
      { rule: 'corefile-syntax', object: 'Deployment/kube-system/coredns' },
    ]);
  });

  const guard = (args, input?, env?) => run(process.execPath, [GUARD_BUNDLE, ...args], { input, env });

  async function whileApplied(...objects) {
    await plane().mustKubectl(['apply', '-f', '-'], { input: objects });
    onTestFinished(async () => void (await plane().mustKubectl(['delete', '-f', '-'], { input: objects })));
  }

  it('judges by the installed policy unless --policy is given, as the other commands do', async () => {
    const policy = {
      images: { allow: ['mirror.example.com'], defaultRepository: 'mirror.example.com/coredns' },
      targets: [{ name: 'coredns', configMaps: ['spare'] }],
    };
    const labels = { 'app.kubernetes.io/name': 'coredns-guard' };
    await whileApplied(
      renamed(corednsConfigMap({ 'policy.yaml': yamlOf(policy) }), {
        name: 'guard',
        namespace: 'default',
        labels,
      }),
    );
    const named = ['--kubeconfig', plane().kubeconfig];
    const ambient = { KUBECONFIG: plane().kubeconfig };
    const input = yamlOf(running('1.12.1'));
    const own = join(folderWith({ 'policy.yaml': '{}' }), 'policy.yaml');
    const [byFlag, byEnvironment, ofTarget, given, resolved, unseen] = await Promise.all([
      guard(['check', ...named, '-'], input),
      guard(['check', '-'], input, ambient),
      guard(
        ['check', '-'],
        yamlOf({ ...spare, data: { Corefile: corefile({ plugins: ['nonsense'] }) } }),
        ambient,
      ),
      guard(['check', ...named, '--policy', own, '-'], input),
      guard(['resolve', ...named]),
      guard(['check', '--kubeconfig', plane().kubeconfigOf('nobody'), '-'], input),
    ]);
    const denied = /\[image-allowlist\].*Judged by the installed policy, ConfigMap\/default\/guard/s;
    expect([byFlag, byEnvironment]).toMatchObject(
      Array(2).fill({ code: 1, stdout: expect.stringMatching(denied) }),
    );
    expect(ofTarget).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('"nonsense" is not a CoreDNS plugin'),
    });
    expect(given.stdout).toContain('Allowed.');
    expect(resolved.stdout).toBe('mirror.example.com/coredns:v1.12.1\n');
    expect(unseen).toMatchObject({ code: 2, stderr: expect.stringContaining('cannot read the cluster') });
  });

  it('denies a Corefile that resolves no Service, and exits 2 for what it only skipped', async () => {
    const lost = [corednsConfigMap(withoutKubernetes(corefile())), running('1.12.1'), dnsService()];
    const misplaced = renamed(configWith(), { name: 'coredns', namespace: 'kube-sytem' });
    const results = await Promise.all(
      [yamlOf(...lost), yamlOf(misplaced), '', 'apiVersion: v1\nkind: Secret\n'].map((input) =>
        guard(['check', '--kubeconfig', plane().kubeconfig, '-'], input),
      ),
    );
    expect(results).toMatchObject([
      { code: 1, stdout: expect.stringMatching(/deny.*\n.*\[cluster-dns\]/) },
      { code: 2, stderr: expect.stringContaining('ConfigMap/kube-sytem/coredns') },
      { code: 2, stderr: expect.stringContaining('the input is empty') },
      { code: 0 },
    ]);
  });

  it("asks for a dry run of the next pod, and judges a quota against the cluster's own CoreDNS", async () => {
    const metadata = { name: 'coredns', namespace: 'kube-system' };
    const account = (name) => ({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { ...metadata, name } });
    await whileApplied(account('coredns'), account('default'));
    const pods = corednsDeployment('registry.k8s.io/coredns/coredns');
    const refused = structuredClone(pods);
    refused.spec.template.spec.runtimeClassName = 'absent';
    const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata, spec: { hard: { pods: '0' } } };
    const placement = async (object) => {
      const { stdout } = await guard(['check', '-o', 'json', '-'], yamlOf(object), {
        KUBECONFIG: plane().kubeconfig,
      });
      const { findings, notices } = JSON.parse(stdout);
      expect(notices).toEqual([]);
      return findings.filter(({ rule }) => rule === 'pod-placement');
    };
    expect(await Promise.all([pods, refused, quota].map(placement))).toMatchObject([
      [],
      [{ severity: 'warn', message: expect.stringMatching(/In a dry run.*RuntimeClass "absent"/) }],
      [{ object: 'ResourceQuota/kube-system/coredns' }],
    ]);
  });

  it('gives a pull request, with --base, the verdict that the webhook gives its sync', async () => {
    const listing = (...names) =>
      `namespace: kube-system\nresources: [${names.join()}]\nconfigMapGenerator: [{name: coredns, files: [Corefile]}]\n`;
    const root = repositoryWith({
      'kustomization.yaml': listing('pods.yaml', 'service.yaml'),
      'pods.yaml': yamlOf(running('1.12.1')),
      'service.yaml': yamlOf(dnsService()),
      Corefile: corefile(),
    });
    const kustomize = await program('kustomize');
    const env = { PATH: dirname(kustomize) + delimiter + process.env.PATH };
    const cluster = await guarded();
    const sync = async (...flags) => {
      const objects = parseAllDocuments(await mustRun(kustomize, ['build', root])).map((each) => each.toJS());
      // The ConfigMap must really be there for the dry run of the Deployment that mounts it.
      await cluster.apply(objects.filter(({ kind }) => kind === 'ConfigMap'));
      return cluster.apply(objects, ...flags);
    };
    expect((await sync()).result).toBe('admitted');

    const elsewhere = dnsService();
    elsewhere.spec.selector = { 'k8s-app': 'other' };
    const changes = [
      ['Corefile', corefile({ plugins: ['log'] }), []],
      ['Corefile', withoutKubernetes(corefile()), ['cluster-dns']],
      ['pods.yaml', yamlOf(running('1.11.3')), ['version-match']],
      ['service.yaml', yamlOf(elsewhere), ['dns-service']],
    ] as const;
    for (const [file, text, rules] of changes) {
      writeFileSync(join(root, file), text);
      const args = [
        GUARD_BUNDLE,
        'check',
        '--kubernetes-version',
        NEWEST_KUBERNETES,
        '--base=main',
        '-o',
        'json',
        root,
      ];
      const { findings } = JSON.parse((await run(process.execPath, args, { env })).stdout);
      const { result, message } = await sync('--dry-run=server');
      expect(findings.filter(({ severity }) => severity === 'deny').map(({ rule }) => rule)).toEqual(rules);
      expect(result, message).toBe(rules.length === 0 ? 'admitted' : 'denied');
      for (const rule of rules) expect(message).toContain(`[${rule}]`);
      git(root, 'restore', '.');
    }
  });
});
