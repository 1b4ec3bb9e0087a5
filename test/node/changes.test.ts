// Try, confirm and restore, on a real kubelet. Each test starts from DNS that answers, and leaves it so.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { OUTSIDE } from '../../scripts/lab/node.js';
import { ImageBuilder } from '../../scripts/lab/node-images.js';
import { corednsConfigMap } from '../../scripts/lab/objects.js';
import { waitFor } from '../../scripts/lab/wait.js';
import { CHART, RELEASE } from '../support/chart.js';
import { isLongRun } from '../support/long-run.js';
import { dnsSurroundings, LAB_COREFILE, listOf, quickCoredns, withBreakGlass } from './dns-objects.js';
import { COREDNS, GUARD, PATIENTLY } from './guarded-node.js';
import { describeNode, useGuardedNode } from './use-node.js';

const COREFILE = LAB_COREFILE.replace('reload', 'reload 2s 1s').replace('lameduck 5s', 'lameduck 2s');
const withLines = (lines: string) => COREFILE.replace('loadbalance', `loadbalance\n${lines}`);
const WITH_HOST = withLines('hosts {\n192.0.2.77 git.corp.test\nfallthrough\n}');
const FATAL = COREFILE.replace('loadbalance', 'loadbalanse');
// Nothing listens on this port of the node's resolver.
const DEAD_STUB = `${COREFILE}example.com:53 {\nerrors\nforward . 192.0.2.254:5399\n}\n`;
const MISSING_IMAGE = '127.0.0.1:5000/k8s/coredns:v1.8.4';
const INCIDENTS = ['Outage', 'RolloutStuck', 'ReloadRefused', 'UpstreamFailed'];

/** A registry that has nothing. */
const EMPTY_REGISTRY = `require('node:http').createServer((_, reply) => reply.writeHead(404).end()).listen(5000, '127.0.0.1', () => console.log('up'))`;

describeNode('on a real node with the guard installed', () => {
  const lab = useGuardedNode({ dns: { expect: [{ name: OUTSIDE.name }] } }, [
    ...dnsSurroundings().filter(({ kind }) => kind !== 'ConfigMap'),
    corednsConfigMap(COREFILE),
    // A pod that ends before kube-proxy has dropped it loses queries, and that rollout is not healthy.
    quickCoredns({ pod: { terminationGracePeriodSeconds: 3 } }),
  ]);

  let forced = 0;
  async function force(...objects) {
    const list = listOf(objects.map((object) => withBreakGlass(object, `test ${++forced}`)));
    expect(await lab().apply(list)).toMatchObject({ result: 'admitted' });
  }

  async function emptyRegistry() {
    const registry = await lab().node.spawn(process.execPath, ['-e', EMPTY_REGISTRY]);
    onTestFinished(async () => void (await registry.stop()));
    await registry.waitUntil(() => registry.stdout !== '');
  }

  const incidents = async () =>
    (await Promise.all(INCIDENTS.map((reason) => lab().eventMessages(`reason=${reason}`)))).flat();
  const expectEvent = (reason, text) =>
    expect
      .poll(() => lab().eventMessages(`reason=${reason}`), PATIENTLY)
      .toContainEqual(expect.stringContaining(text));
  const dnsFails = () => waitFor('DNS to fail', async () => (await lab().dig()) === '');

  const kept = async () =>
    JSON.parse((await lab().command(['restore', '--list', '-o', 'json'])).stdout).states;
  const presentIsKept = () => waitFor('the state to be kept', async () => (await kept())[0]?.present);

  /** One command, and then real answers with no further wait. */
  async function restore() {
    const { code, stdout, stderr } = await lab().command(['restore', '--yes']);
    expect(code, stdout + stderr).toBe(0);
    expect(stdout).toMatch(/is restored\. .*and answers/);
    expect([await lab().dig(), await lab().dig(OUTSIDE.name)]).toEqual(['198.51.100.1', OUTSIDE.address]);
    return stdout;
  }

  describe('try', () => {
    const leftovers = () =>
      lab().node.mustKubectl([
        'get',
        'pods,jobs,configmaps',
        '-A',
        '-l',
        'coredns-guard.io/try',
        '-o',
        'name',
      ]);

    /** Asks the Service all the while, and then looks for what is left. */
    async function harmlessly<Result>(work: () => Promise<Result>) {
      let isOver = false;
      const answers = new Set<string>();
      const asking = (async () => {
        for (; !isOver; await sleep(100)) answers.add(await lab().dig(undefined, 5));
      })();
      const result = await work().finally(() => (isOver = true));
      await asking;
      expect([...answers]).toEqual(['198.51.100.1']);
      expect(await leftovers()).toBe('');
      return result;
    }

    const tried = (input, ...flags) =>
      lab().command(['try', '-f', '-', ...flags], typeof input === 'string' ? input : JSON.stringify(input));
    const failure = (cause) => ({ code: 1, stdout: expect.stringMatching(cause) });

    it('passes a good change, and names the cause of each bad one', async () => {
      await emptyRegistry();
      await lab().write(['create', 'secret', 'generic', 'site', '--from-literal=other.conf=#']);
      const withSecret = (items?) => {
        const deployment = quickCoredns();
        const { containers, volumes } = deployment.spec.template.spec;
        containers[0].volumeMounts.push({ name: 'site', mountPath: '/etc/site' });
        volumes.push({ name: 'site', secret: { secretName: 'site', items } });
        return deployment;
      };
      const [good, ...bad] = await harmlessly(() =>
        Promise.all([
          tried(WITH_HOST),
          lab().command(['try', '--image', MISSING_IMAGE]),
          tried(listOf([withSecret(), corednsConfigMap(withLines('import /etc/site/site.conf'))])),
          tried(withSecret([{ key: 'site.conf', path: 'site.conf' }])),
          tried(DEAD_STUB),
        ]),
      );
      expect(good, good.stderr).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/Placed: +yes.*Ready: +yes.*git.corp.test +diff +\w+ +192.0.2.77/s),
      });
      expect(bad).toMatchObject([
        failure(/Pulled: +no: .*coredns:v1.8.4: not found/),
        failure(/Started: +no: .*File to import not found: \/etc\/site\/site.conf/s),
        failure(/Started: +no: .*non-existent secret key: site.conf/),
        failure(/203.0.113.7 +SERVFAIL.*SERVFAIL for outside.example.com, which dns.expect lists.*5399/s),
      ]);
      expect(await lab().dig('git.corp.test')).toBe('');
    });

    it('names a quota', async () => {
      await lab().write(['create', 'quota', 'two-pods', '--hard=pods=2']);
      onTestFinished(async () => void (await lab().write(['delete', 'quota', 'two-pods'])));
      await lab().write(['wait', 'quota/two-pods', '--for=jsonpath={.status.used.pods}=2']);
      expect(await harmlessly(() => tried(WITH_HOST))).toMatchObject(
        failure(/Admitted: +no: .*exceeded quota: two-pods/),
      );
    });

    async function startEndless(...flags) {
      const never = quickCoredns({ container: { readinessProbe: { tcpSocket: { port: 1 } } } });
      const input = JSON.stringify(listOf([never, corednsConfigMap(WITH_HOST)]));
      const trial = await lab().spawn(['try', '-f', '-', ...flags], input);
      await trial.waitUntil(() => trial.stdout.includes('Placed'));
      expect((await leftovers()).trim().split('\n')).toHaveLength(3);
      return trial;
    }

    it('leaves nothing after Ctrl-C', async () => {
      const outcome = await harmlessly(async () => (await startEndless()).stop('SIGINT'));
      expect(outcome).toMatchObject({ code: 130, stderr: expect.stringContaining('Interrupted') });
    });

    it.runIf(isLongRun)('leaves it to the cluster to clean up after a kill', async () => {
      await (await startEndless('--timeout=10')).stop();
      await expect.poll(leftovers, { timeout: 200_000, interval: 2000 }).toBe('');
    });
  });

  it('confirms a reload and a healthy rollout, which raise nothing', async () => {
    await presentIsKept();
    const before = await incidents();
    expect(await lab().apply(corednsConfigMap(WITH_HOST))).toMatchObject({ result: 'admitted' });
    const live = { code: 0, wait: { live: true }, pods: [{ corefile: 'loaded' }, { corefile: 'loaded' }] };
    expect(await lab().status('--wait')).toMatchObject(live);
    expect(await lab().dig('git.corp.test')).toBe('192.0.2.77');

    const old = await lab().pods(COREDNS);
    await lab().write(['rollout', 'restart', 'deployment/coredns']);
    const { pods, ...rest } = await lab().status('--wait');
    expect({ pods, ...rest }).toMatchObject(live);
    expect(pods.filter(({ name }) => old.some((each) => each.name === name))).toEqual([]);
    expect(await incidents()).toEqual(before);
    await presentIsKept();
    expect(await kept()).toMatchObject([
      { changed: ['Corefile'], manager: 'kubectl-client-side-apply' },
      { number: 1 },
    ]);
  });

  it('reports a refused reload, and restores after the restart that it makes fatal, with the guard down', async () => {
    await force(corednsConfigMap(FATAL));
    await lab().expectStatus(1, {
      rule: 'refused-reload',
      severity: 'deny',
      text: "Unknown directive 'loadbalanse'",
    });
    await expectEvent('ReloadRefused', 'loadbalanse');
    expect((await lab().command(['explain', 'web.shop'])).stdout).toContain('refused the stored Corefile');
    expect(await lab().status('--wait')).toMatchObject({
      code: 1,
      wait: { detail: expect.stringContaining('refused') },
    });
    await lab().dnsAnswers();

    await lab().deleteDnsPods();
    await expectEvent('Outage', 'Its log ends');
    await lab().inGuardNamespace('scale', `deployment/${RELEASE}`, '--replicas=0');
    await waitFor('the guard to be down', async () => (await lab().pods(GUARD)).length === 0);
    await dnsFails();
    expect(await restore()).toMatch(/-\s+loadbalanse\n\+\s+loadbalance.*break-glass/s);
    expect(await lab().dig('git.corp.test')).toBe('192.0.2.77');

    await lab().helm('upgrade', RELEASE, CHART, '--reuse-values', '--force-conflicts');
    await lab().settled(GUARD);
    await lab().expectRecovery();
    expect(await kept()).toHaveLength(2);
  });

  it('reports a stuck rollout, and restores', async () => {
    await emptyRegistry();
    await force(quickCoredns({ container: { image: MISSING_IMAGE } }));
    expect(await lab().status('--wait')).toMatchObject({
      code: 1,
      healthy: false,
      wait: { detail: expect.stringMatching(/^Deployment.*ImagePull/) },
      findings: expect.arrayContaining([
        expect.objectContaining({ rule: 'stuck-rollout', severity: 'deny' }),
      ]),
    });
    await expectEvent('RolloutStuck', MISSING_IMAGE);
    await restore();
  });

  it.runIf(isLongRun)('reports a dead upstream, and restores', async () => {
    await force(corednsConfigMap(DEAD_STUB));
    await lab().expectStatus(1, { rule: 'dead-upstream', severity: 'deny', text: OUTSIDE.name });
    await expectEvent('UpstreamFailed', OUTSIDE.name);
    await restore();
  });

  it('has an Event within 5 s of an outage, and restores a deleted Deployment', async () => {
    await lab().expectRecovery();
    const before = await lab().eventMessages('reason=Outage');
    await lab().write(['delete', 'deployment/coredns']);
    await dnsFails();
    await expect.poll(() => lab().eventMessages('reason=Outage'), { timeout: 5000 }).not.toEqual(before);
    await restore();
  });

  it.each([
    ['ConfigMap', 'configmap/coredns'],
    ['Service', 'service/kube-dns'],
  ])('restores a deleted %s', async (kind, object) => {
    await lab().write(['delete', object]);
    if (kind === 'ConfigMap') await lab().deleteDnsPods();
    await dnsFails();
    expect(await restore()).toContain(`Create ${kind}`);
  });

  it('restores an image and a Corefile that only work together', async () => {
    const images = new ImageBuilder();
    onTestFinished(() => images.remove());
    async function pair(name: string, corefile: string) {
      const image = `localhost/site/coredns:v1.8.4-${name}`;
      await lab().node.loadImage(await images.coredns(image, { [`${name}.conf`]: '# A comment.\n' }));
      return [corednsConfigMap(`${corefile}import /${name}.conf\n`), quickCoredns({ container: { image } })];
    }
    const [first, second] = [
      await pair('a', COREFILE),
      await pair('b', COREFILE.replace('.:53', 'example.org:53')),
    ];
    await force(...first);
    await presentIsKept();

    await force(...second);
    await dnsFails();
    expect(await restore()).toMatch(/Wrote ConfigMap.*Wrote Deployment/s);
    expect((await lab().status()).pods).toMatchObject(
      Array(2).fill({ image: expect.stringMatching(/-a$/), corefile: 'loaded' }),
    );
  });
});
