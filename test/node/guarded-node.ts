// The steps that the scenes on the real node share.
import { expect, vi } from 'vitest';
import { GUARD_BUNDLE } from '../../scripts/lab/guard.js';
import { type LabNode, CLUSTER_DNS, OUTSIDE } from '../../scripts/lab/node.js';
import { program } from '../../scripts/lab/programs.js';
import { verdictOf } from '../../scripts/lab/verdict.js';
import { waitFor } from '../../scripts/lab/wait.js';
import { RELEASE } from '../support/chart.js';
import { withBreakGlass } from './dns-objects.js';

export const NAMESPACE = 'coredns-guard';
export const GUARD = { namespace: NAMESPACE, selector: 'app.kubernetes.io/name=coredns-guard' };
export const COREDNS = { namespace: 'kube-system', selector: 'k8s-app=kube-dns' };
type Workload = typeof GUARD;

const API_SERVICE = { name: 'kubernetes.default.svc.cluster.local', address: '198.51.100.1' };

/** CoreDNS 1.8.4 is old, and `status` says so whether or not DNS works. */
const STANDING_FINDINGS = expect.toSatisfy((findings) =>
  findings.every(({ rule }) => rule.endsWith('-advisory')),
);

/** For `expect.poll`, which shows the last value when it gives up. */
export const PATIENTLY = { timeout: 120_000, interval: 250 };

export const denialBy = (rule: string) => ({
  result: 'denied',
  message: expect.stringContaining(`[${rule}]`),
});
export const warningBy = (rule: string) => ({
  result: 'admitted',
  warnings: expect.arrayContaining([expect.stringContaining(`[${rule}]`)]),
});

export class GuardedNode {
  constructor(readonly node: LabNode) {}

  async helm(...args: string[]) {
    const outcome = await this.node.run(await program('helm4'), [...args, '--namespace', NAMESPACE]);
    expect(outcome, outcome.stderr).toMatchObject({ code: 0 });
    return outcome.stdout;
  }

  async read(path: string) {
    return JSON.parse((await this.node.request(path)).text);
  }

  /** Runs kubectl in kube-system, and tells what the guard made of it. */
  async write(args: string[], input?: object) {
    return verdictOf(await this.node.kubectl(['-n', 'kube-system', ...args], input));
  }

  apply(input: object) {
    return this.write(['apply', '-f-'], input);
  }

  /** Expects that this rule denies the object, and then writes it with break-glass. */
  async forcePast(rule: string, object: { metadata: object }) {
    expect(await this.apply(object)).toMatchObject(denialBy(rule));
    expect(await this.apply(withBreakGlass(object, `past ${rule}`))).toMatchObject({ result: 'admitted' });
  }

  /** Returns the pods that were there. */
  async deleteDnsPods() {
    const old = await this.pods(COREDNS);
    const { namespace, selector } = COREDNS;
    await this.node.mustKubectl(['-n', namespace, 'delete', 'pods', '-l', selector, '--wait=false']);
    return old;
  }

  /** Starts `coredns-guard`, as the cluster's administrator. */
  spawn(args: string[], input?: string) {
    const env = { NODE_EXTRA_CA_CERTS: undefined };
    return this.node.spawn(process.execPath, [GUARD_BUNDLE, ...args], { input, env });
  }

  async command(args: string[], input?: string) {
    return (await this.spawn(args, input)).exited;
  }

  /** The JSON of `coredns-guard status`, and its exit status. */
  async status(...flags: string[]) {
    const { code, stdout, stderr } = await this.command(['status', '--output=json', ...flags]);
    return stdout === '' ? { code, stderr } : { code, ...JSON.parse(stdout) };
  }

  async expectStatus(code: number, { text, ...finding }: { rule: string; severity: string; text: string }) {
    const wanted = expect.objectContaining({ ...finding, message: expect.stringContaining(text) });
    await expect
      .poll(() => this.status(), PATIENTLY)
      .toMatchObject({ code, webhook: { state: 'enforcing' }, findings: expect.arrayContaining([wanted]) });
  }

  /** DNS answers, and both the guard's own query and `status` agree. Returns that status. */
  async expectRecovery() {
    await this.settled(COREDNS);
    await this.dnsAnswers();
    const dns = { readyEndpoints: 2, queryAnswered: true };
    // Unlike `expect.poll`, this works in a hook too.
    return vi.waitFor(async () => {
      const status = await this.status();
      expect(status).toMatchObject({ code: 0, dns, findings: STANDING_FINDINGS });
      return status;
    }, PATIENTLY);
  }

  /** What each replica reports for a rule's findings that would be denied. */
  async findingsMetric(rule: string) {
    const sample = new RegExp(`^coredns_guard_findings\\{rule="${rule}",severity="deny"\\} (\\d+)$`, 'm');
    const counts = (await this.pods(GUARD)).map(async ({ name }) => {
      const { text } = await this.node.request(
        `/api/v1/namespaces/${NAMESPACE}/pods/${name}:8080/proxy/metrics`,
      );
      return Number(sample.exec(text)?.[1]);
    });
    return Promise.all(counts);
  }

  async eventMessages(fieldSelector: string): Promise<string[]> {
    const { items } = await this.read(`/api/v1/namespaces/kube-system/events?fieldSelector=${fieldSelector}`);
    return items.map(({ message }) => message);
  }

  inGuardNamespace(...args: string[]) {
    return this.node.mustKubectl(['-n', NAMESPACE, ...args]);
  }

  async pods({ namespace, selector }: Workload): Promise<{ name: string; ip: string; ready: boolean }[]> {
    const { items } = await this.read(`/api/v1/namespaces/${namespace}/pods?labelSelector=${selector}`);
    return items.map(({ metadata, status }) => ({
      name: metadata.name,
      ip: status.podIP,
      ready:
        !metadata.deletionTimestamp &&
        status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True'),
    }));
  }

  /** Waits until there are two pods, both Ready, and none of `gone` exists any more. */
  async settled(workload: Workload, gone: { name: string }[] = []) {
    try {
      return await waitFor(`two Ready pods of ${workload.selector}`, async () => {
        const pods = await this.pods(workload);
        const good = pods.filter(({ name, ready }) => ready && !gone.some((old) => old.name === name));
        return pods.length === 2 && good.length === 2 && pods;
      });
    } catch (error) {
      const scope = ['-n', workload.namespace, '-l', workload.selector];
      const described = await this.node.kubectl(['describe', 'pods', ...scope]);
      const logs = await this.node.kubectl(['logs', ...scope]);
      throw new Error(`${(error as Error).message}\n${described.stdout}\n${logs.stdout}`, { cause: error });
    }
  }

  async dnsAnswers() {
    for (const { name, address } of [API_SERVICE, OUTSIDE])
      await waitFor(`DNS to answer for ${name}`, async () => (await this.dig(name)) === address);
  }

  /** The address that cluster DNS gives for a name. Empty when it gives none. */
  async dig(name = API_SERVICE.name, seconds = 1) {
    const query = ['+short', `+time=${seconds}`, '+tries=1', `@${CLUSTER_DNS}`, name];
    const { code, stdout } = await this.node.run('dig', query);
    return code === 0 ? stdout.trim() : '';
  }

  async authority() {
    return atob(
      (await this.read(`/api/v1/namespaces/${NAMESPACE}/secrets/${RELEASE}-ca`)).data?.['ca.crt'] ?? '',
    );
  }

  /** Whether both replicas serve a leaf of this CA. */
  async allServe(authority: string) {
    const script = `require('node:tls').connect({ host: process.argv[1], port: 8443, ca: process.env.CA, servername: process.argv[2] }, process.exit)`;
    for (const { ip } of await this.pods(GUARD)) {
      const args = ['-e', script, ip, `${RELEASE}.${NAMESPACE}.svc`];
      if ((await this.node.run(process.execPath, args, { env: { CA: authority } })).code !== 0) return false;
    }
    return true;
  }
}
