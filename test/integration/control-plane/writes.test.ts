// The guard's main job, through kubectl and each generation of API server.
import { expect, it } from 'vitest';
import { controlPlanePrograms, versionOrAny } from '../../../scripts/lab/control-plane.js';
import {
  corednsConfigMap,
  corednsDeployment,
  corefile,
  kubeadmConfigMap,
} from '../../../scripts/lab/objects.js';
import {
  expectAdmitted,
  expectClean,
  expectDenied,
  expectWarned,
  image,
  running,
  useControlPlane,
} from '../../support/lab-cluster.js';
import { describeWith } from '../../support/lab-programs.js';
import { inLongRun, isLongRun } from '../../support/long-run.js';

const FIXED_IN_1_11 = ['CVE-2023-28452', 'CVE-2023-30464', 'CVE-2024-0874'];

// `newer` is for a cluster that lacks an API which TOO_NEW needs, so that no override could admit it.
const SERVERS = [
  {
    kubernetes: '1.32.3',
    ships: '1.11.3',
    shipped: image('1.11.3'),
    rounds: isLongRun ? 50 : 6,
    anyServerWillDo: true,
  },
  ...inLongRun(
    {
      kubernetes: '1.20.3',
      ships: '1.7.0',
      shipped: 'registry.k8s.io/coredns:1.7.0',
      newer: image('1.8.4'),
      exposes: FIXED_IN_1_11,
    },
    { kubernetes: '1.25.3', ships: '1.9.3', shipped: image('1.9.3'), exposes: FIXED_IN_1_11 },
    { kubernetes: '1.34.3', ships: '1.12.1', shipped: image('1.12.1') },
  ),
];

const TOO_NEW = image('1.13.1');
const TOO_OLD = 'registry.k8s.io/coredns:1.6.7';
const WITH_UPSTREAM = corefile({ kubernetes: ['upstream'] });

for (const {
  kubernetes,
  ships,
  shipped,
  newer = TOO_NEW,
  rounds = 4,
  exposes = [],
  anyServerWillDo,
} of SERVERS) {
  const version = anyServerWillDo ? await versionOrAny(kubernetes) : kubernetes;
  const describeCluster = await describeWith(...controlPlanePrograms(version));
  const untagged = shipped.slice(0, shipped.lastIndexOf(':'));

  describeCluster(`writes to Kubernetes ${kubernetes}`, () => {
    const { guarded } = useControlPlane({ version }, version ? {} : { kubernetesVersion: kubernetes });

    it('admits what this Kubernetes ships, and denies a newer CoreDNS', async () => {
      const cluster = await guarded();
      expectClean(await cluster.apply(running(shipped)));

      for (const flags of [[], ['--server-side'], ['--dry-run=server']]) {
        const verdict = await cluster.apply(corednsDeployment(TOO_NEW), ...flags);
        expectDenied(verdict, 'version-match', `v${kubernetes}`, ships);
      }
      expect((await cluster.deployment()).image).toBe(shipped);
    });

    it('denies dropping kubernetes from a Corefile with 2,000 patterns', async () => {
      const plugins = Array.from(
        { length: 2000 },
        (_, at) => `rewrite name regex ^(.*)[.]team${at}[.]test[.]$ {1}.test answer name (.*) {1}`,
      );
      const large = corefile({ plugins });
      const cluster = await guarded();
      expectClean(await cluster.apply(running(shipped), '--server-side'));
      expectAdmitted(await cluster.apply(corednsConfigMap(large), '--server-side'));

      const without = corednsConfigMap(large.replace(/kubernetes .*?\}/s, ''));
      expectDenied(await cluster.apply(without, '--server-side'), 'cluster-dns', 'no Service name resolves');
    });

    it('admits a newer CoreDNS under `version.match: newer`', async () => {
      const cluster = await guarded({ live: running(shipped), policy: { version: { match: 'newer' } } });

      expectAdmitted(await cluster.apply(corednsDeployment(newer)));
      expect((await cluster.deployment()).image).toBe(newer);
    });

    it('admits a newer CoreDNS as soon as kubeadm-config names its tag', async () => {
      const cluster = await guarded({ live: running(shipped) });
      const override = kubeadmConfigMap({
        kubernetesVersion: `v${kubernetes}`,
        dns: { imageRepository: 'registry.k8s.io/coredns', imageTag: newer.split(':')[1] },
      });

      expectAdmitted(await cluster.apply([override, corednsDeployment(newer)]));
      expect((await cluster.deployment()).image).toBe(newer);
    });

    it('fills an empty tag, repairs the pull policy, and settles', async () => {
      const cluster = await guarded({ live: [corednsConfigMap()] });

      expectWarned(await cluster.apply(corednsDeployment(untagged), '--server-side'), ships);
      const first = await cluster.deployment();
      expect(first).toMatchObject({ image: shipped, imagePullPolicy: 'IfNotPresent' });

      expectAdmitted(await cluster.apply(corednsDeployment(untagged), '--server-side'));
      const second = await cluster.deployment();
      // The API server itself may touch managedFields, and so the resourceVersion, on the second apply.
      expect(second).toEqual({ ...first, resourceVersion: second.resourceVersion });
    });

    it.each([
      { how: 'client-side', flags: [] },
      { how: 'server-side', flags: ['--server-side'] },
    ])('keeps a pull policy of Always that a $how apply asked for', async ({ flags }) => {
      const cluster = await guarded({ live: [corednsConfigMap()] });

      expectAdmitted(
        await cluster.apply(corednsDeployment(untagged, { imagePullPolicy: 'Always' }), ...flags),
      );
      expect(await cluster.deployment()).toMatchObject({ image: shipped, imagePullPolicy: 'Always' });
    });

    it('holds every image of the pod to the allowlist', async () => {
      const policy = { images: { allow: ['mirror.example.com/k8s/'] } };
      const cluster = await guarded({ live: [corednsConfigMap()], policy });
      const mirrored = `mirror.example.com/k8s/coredns:v${ships}`;

      for (const outside of [`coredns/coredns:${ships}`, `mirror.example.com/k8s-other/coredns:v${ships}`]) {
        expectDenied(await cluster.apply(corednsDeployment(outside)), 'image-allowlist', outside);
      }
      const initImage = 'other.example.com/busybox:1.36';
      expectDenied(
        await cluster.apply(corednsDeployment(mirrored, { initImage })),
        'image-allowlist',
        initImage,
      );
      expectAdmitted(await cluster.apply(corednsDeployment(mirrored)));
    });

    it('denies a Corefile option that the running CoreDNS lacks', async () => {
      const cluster = await guarded({ live: running(TOO_OLD) });

      const verdict = await cluster.apply(corednsConfigMap(corefile({ forward: ['max_concurrent 1000'] })));
      expectDenied(verdict, 'corefile-version', 'Corefile:13', 'max_concurrent', '1.6.8');
      expect((await cluster.configMap()).data).toEqual({ Corefile: corefile() });
    });

    it('denies an image that cannot start the live Corefile', async () => {
      const cluster = await guarded({ live: running(TOO_OLD, WITH_UPSTREAM) });

      expectDenied(await cluster.apply(corednsDeployment(shipped)), 'corefile-version', 'upstream');
      expect((await cluster.deployment()).image).toBe(TOO_OLD);
    });

    it('lets a cluster that is out of policy be operated, but not moved to another wrong image', async () => {
      const cluster = await guarded({ live: running(TOO_NEW) });

      expectAdmitted(await cluster.kubectl(['rollout', 'restart', 'deployment/coredns']));
      expectAdmitted(await cluster.kubectl(['scale', 'deployment/coredns', '--replicas=3']));
      expectAdmitted(await cluster.kubectl(['label', 'deployment/coredns', 'team=platform']));
      expectDenied(await cluster.apply(corednsDeployment(image('1.13.2'))), 'version-match');

      // The way back to an old release brings its vulnerabilities back too.
      const back = await cluster.apply(corednsDeployment(shipped));
      expectAdmitted(back);
      expect(back.warnings).toEqual(
        exposes.map((id) => expect.stringContaining(`[security-advisory] ${id}:`)),
      );
    });

    it('denies in a way that does not make `kubectl apply --force` delete the Deployment', async () => {
      const cluster = await guarded({ live: running(shipped) });
      const before = await cluster.deployment();

      expectDenied(await cluster.apply(corednsDeployment(TOO_NEW), '--force'), 'version-match');
      expect(await cluster.deployment()).toEqual(before);
    });

    it(`judges the second object of one apply against the first, ${rounds} times out of ${rounds}`, async () => {
      const policy = { version: { allow: '1.6.7' }, rules: { 'kubernetes-api': 'off' } };
      const cluster = await guarded({ live: running(TOO_OLD, WITH_UPSTREAM), policy });
      const upgrade = [corednsConfigMap(), corednsDeployment(shipped)];
      const downgrade = [corednsDeployment(TOO_OLD), corednsConfigMap(WITH_UPSTREAM)];

      // Judged against what the first object was a moment before, each second object would be denied.
      for (let round = 0; round < rounds; round++) {
        expectAdmitted(await cluster.apply(round % 2 === 0 ? upgrade : downgrade));
      }

      // And this second object would be admitted.
      const clash = [corednsConfigMap(WITH_UPSTREAM), corednsDeployment(shipped)];
      expectAdmitted(await cluster.apply(corednsConfigMap()));
      expectDenied(await cluster.apply(clash), 'corefile-version', 'upstream');
    });
  });
}
