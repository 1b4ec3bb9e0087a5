// The chart's own arguments and ServiceAccount, with the replicas as plain processes.
import { connect } from 'node:tls';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { ControlPlane, controlPlanePrograms } from '../../../scripts/lab/control-plane.js';
import {
  corednsConfigMap,
  corednsDeployment,
  corednsRbac,
  COREDNS_REPOSITORY,
  kubeadmConfigMap,
} from '../../../scripts/lab/objects.js';
import { LOOPBACK } from '../../../scripts/lab/ports.js';
import { NEWEST_KUBERNETES } from '../../../scripts/lab/programs.js';
import { verdictOf } from '../../../scripts/lab/verdict.js';
import { waitFor } from '../../../scripts/lab/wait.js';
import { CONFIGURATIONS, install, RELEASE, uninstall } from '../../support/chart.js';
import { callThrough, provingPath, startReplicas } from '../../support/chart-replicas.js';
import { describeWith } from '../../support/lab-programs.js';

const describeReplicas = await describeWith('helm3', 'helm4', ...controlPlanePrograms(NEWEST_KUBERNETES));

const namespace = 'guard';
const SECRET = `/api/v1/namespaces/${namespace}/secrets/${RELEASE}-ca`;

describeReplicas('replicas that share a CA', () => {
  let plane: ControlPlane;
  let replicas = [];

  const read = async (path: string) => JSON.parse((await plane.request(path)).text);
  const authority = async () => atob((await read(SECRET)).data?.['ca.crt'] ?? '');
  async function bundles() {
    const webhooks = (await Promise.all(CONFIGURATIONS.map(read))).flatMap(({ webhooks }) => webhooks);
    return webhooks.map(({ clientConfig }) => atob(clientConfig.caBundle ?? ''));
  }

  const servedKey = (port: number, ca: string) =>
    new Promise((resolve, reject) => {
      const socket = connect({ host: LOOPBACK, port, ca, servername: `${RELEASE}.${namespace}.svc` }, () => {
        resolve(socket.getPeerCertificate().pubkey?.toString('hex'));
        socket.end();
      }).on('error', reject);
    });

  beforeAll(async () => {
    plane = await ControlPlane.start({ version: NEWEST_KUBERNETES });
    const coredns = [
      corednsConfigMap(),
      corednsDeployment(`${COREDNS_REPOSITORY}:v1.12.1`),
      ...corednsRbac(),
    ];
    await plane.mustKubectl(['create', '-f-'], { input: [...coredns, kubeadmConfigMap({})] });
    const values = { rbac: { readAnyConfigMap: false }, policy: { controlPlanes: { kamaji: true } } };
    await install(plane, { namespace, values });
  });
  afterAll(async () => {
    await Promise.all(replicas.map(({ process }) => process.stop()));
    await plane?.stop();
  });

  it('agree on one CA when five start at once', async () => {
    replicas = await startReplicas(plane, namespace, 5);
    const ca = await authority();
    expect(new Set(await bundles())).toEqual(new Set([ca]));
    expect(new Set(await Promise.all(replicas.map(({ port }) => servedKey(port, ca)))).size).toBe(5);
    expect(replicas.filter(({ process }) => process.stdout.includes('Created the CA.'))).toHaveLength(1);

    await Promise.all(replicas.slice(1).map(({ process }) => process.stop()));
    replicas = replicas.slice(0, 1);
  });

  it.each(['helm4', 'helm3'] as const)(
    'keep their CA, caBundle and proof through an upgrade by %s',
    async (helm) => {
      const ca = await authority();
      const proof = await waitFor('the proof', () => provingPath(plane));
      // A replica would mend what Helm broke before the test could see it.
      process.kill(replicas[0].process.pid!, 'SIGSTOP');
      try {
        const mode = helm === 'helm4' ? 'warn' : 'enforce';
        await install(plane, {
          helm,
          namespace,
          values: { rbac: { readAnyConfigMap: false }, policy: { mode } },
        });
        expect([await authority(), await provingPath(plane)]).toEqual([ca, proof]);
        expect(new Set(await bundles())).toEqual(new Set([ca]));
      } finally {
        process.kill(replicas[0].process.pid!, 'SIGCONT');
      }
    },
  );

  it('may recreate the Secret, and Helm takes it back', async () => {
    await plane.mustKubectl(['-n', namespace, 'delete', 'secret', `${RELEASE}-ca`]);
    const next = await waitFor('a new CA', async () => (await read(SECRET)).data?.['next.crt']);
    await waitFor('trust in it', async () =>
      (await bundles()).every((bundle) => bundle.includes(atob(next))),
    );
    expect(await servedKey(replicas[0].port, (await bundles())[0])).toBeDefined();

    await install(plane, { namespace, values: { rbac: { readAnyConfigMap: false } } });
    expect(Object.values((await read(SECRET)).data)).toContain(next);
  });

  it('have every right that judging a write takes', async () => {
    await callThrough(plane, namespace, replicas[0]);

    const setImage = async (tag: string) =>
      verdictOf(
        await plane.kubectl([
          '-n',
          'kube-system',
          'set',
          'image',
          'deployment/coredns',
          `coredns=${COREDNS_REPOSITORY}:${tag}`,
        ]),
      );
    await waitFor('a denial', async () => (await setImage('v1.13.1')).result === 'denied');
    expect(await setImage('v1.12.2')).toMatchObject({ result: 'admitted' });
    await waitFor('its Event', async () =>
      (await plane.request('/api/v1/namespaces/kube-system/events')).text.includes('version-match'),
    );

    expect(replicas[0].process.stdout).not.toMatch(/forbidden|permission/i);
  });

  it('leave nothing behind at uninstall, though they still run', async () => {
    const logged = replicas[0].process.stdout.length;
    await uninstall(plane, { namespace });
    await waitFor('the replica to lose its rights', () =>
      replicas[0].process.stdout.includes('Cannot keep the CA up to date', logged),
    );
    for (const path of [SECRET, ...CONFIGURATIONS])
      expect((await plane.request(path)).status, path).toBe(404);
  });
});
