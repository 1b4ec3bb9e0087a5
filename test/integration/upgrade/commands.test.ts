import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { GUARD_BUNDLE } from '../../../scripts/lab/guard.js';
import { run } from '../../../scripts/lab/process.js';

const OLD = 'examples/upgrade/old.Corefile';
const PLAN = 'plan --live examples/upgrade/cluster.yaml --kubernetes-version 1.18.20';

// A command that looked for a cluster would fail on this.
const env = { KUBECONFIG: '/dev/null/kubeconfig' };
const guard = (line: string, input?: string) =>
  run(process.execPath, [GUARD_BUNDLE, ...line.split(' ')], { input, env });

describe.concurrent('the command line', () => {
  it('migrates to standard output, tells on standard error, and the result passes check', async () => {
    const { code, stdout, stderr } = await guard(`migrate ${OLD} --coredns-version v1.11.3`);
    expect([code, stderr]).toEqual([0, expect.stringContaining(`${OLD}:12: changed: Replaced proxy`)]);
    expect((await guard('check - --kubernetes-version 1.32.3', stdout)).code).toBe(0);
  });

  it('shows a diff, and an empty one for a file that needs nothing', async () => {
    expect((await guard(`migrate ${OLD} --kubernetes-version 1.32.3 --diff`)).stdout).toContain(
      '\n-        upstream\n',
    );
    expect(await guard('migrate - --coredns-version 1.3.1 --diff', readFileSync(OLD, 'utf8'))).toMatchObject({
      code: 0,
      stdout: '',
    });
  });

  it('exits 1 with its best result where meaning is lost', async () => {
    const outcome = await guard(
      'migrate - --coredns-version 1.7.0',
      '.:53 {\n federation {\n  a a.test\n }\n}\n',
    );
    expect(outcome).toEqual({
      code: 1,
      stdout: '.:53 {\n}\n',
      stderr: expect.stringContaining('-:2: MEANING LOST'),
    });
  });

  it('plans from a file, and exits 1 on a blocker', async () => {
    expect(await guard(`${PLAN} --to 1.21.2`)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('registry.example.com/k8s/coredns:v1.8.0'),
    });
    const blocked = await guard(`${PLAN} --to 1.19 --policy -`, 'images: {allow: [other.example]}');
    expect(blocked).toMatchObject({ code: 1, stdout: expect.stringContaining('[image-allowlist]') });
  });

  it.each([
    [`${PLAN} --to 1.17`, 'older than the cluster'],
    [`${PLAN} --to latest`, 'not a Kubernetes version'],
    [`migrate ${OLD} --coredns-version 1.11`, 'not a CoreDNS version'],
    ['migrate --kubernetes-version 1.32', 'name a file'],
  ])('exits 2 on %s', async (line, cause) => {
    expect(await guard(line)).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });
  });
});
