import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { scratchFolder } from '../../../scripts/lab/cleanup.js';
import { GUARD_BUNDLE, startGuard } from '../../../scripts/lab/guard.js';
import { send } from '../../../scripts/lab/http.js';
import { freePort, LOOPBACK } from '../../../scripts/lab/ports.js';
import { run } from '../../../scripts/lab/process.js';
import { reviewOf } from '../../../scripts/lab/review.js';
import { waitFor } from '../../../scripts/lab/wait.js';
import { deployment } from '../../support/engine.js';
import { post } from '../../support/https.js';

const folder = scratchFolder('lifecycle');
afterAll(() => folder.remove());

function file(name, content) {
  writeFileSync(join(folder.path, name), content);
  return join(folder.path, name);
}

const NO_CLUSTER = { KUBECONFIG: join(folder.path, 'absent'), KUBERNETES_SERVICE_HOST: '' };
const guardCommand = (...args) =>
  run(process.execPath, [GUARD_BUNDLE, ...args], { env: NO_CLUSTER, cwd: folder.path });
const OFFLINE = ['--kubernetes-version', '1.32.3'];
const SERVE = ['serve', '--host', LOOPBACK, '--port', '0', '--ops-port', '0'];

function expectOneLine({ code, stderr }, ...mentions) {
  expect([code, stderr.trimEnd().split('\n').length], stderr).toEqual([2, 1]);
  for (const text of mentions) expect(stderr).toContain(text);
}

describe('bad input gets one line and exit status 2', () => {
  it.each([
    ['no cluster', SERVE, 'no cluster found'],
    ['a missing kubeconfig', [...SERVE, '--kubeconfig', 'none'], 'kubeconfig none'],
    ['a missing policy', [...SERVE, ...OFFLINE, '--policy', 'none'], 'cannot read none'],
    [
      'a bad policy',
      [...SERVE, ...OFFLINE, '--policy', file('policy.yaml', '\nmoed: warn')],
      'policy.yaml:2: unknown key "moed". Did you mean "mode"?',
    ],
    [
      'a missing certificate',
      [...SERVE, ...OFFLINE, '--tls-cert', 'none.crt', '--tls-key', 'none.key'],
      'none.crt',
    ],
    [
      'junk for a certificate',
      [...SERVE, ...OFFLINE, '--tls-cert', file('junk', 'x'), '--tls-key', 'junk'],
      'junk',
    ],
    ['half a key pair', [...SERVE, ...OFFLINE, '--tls-cert', 'a'], '--tls-key'],
    ['a ConfigMap offline', [...SERVE, ...OFFLINE, '--policy-config-map', 'a'], 'needs a cluster'],
    ['an unknown group', ['serve', '--skip-surroundings', 'placement,nodes'], 'Give any of permissions'],
    ['a bad port', ['serve', '--port', '80x'], 'whole number'],
    ['a bad version', ['resolve', '--kubernetes-version', 'latest'], 'Write it like 1.32.3'],
    ['a bad format', ['resolve', ...OFFLINE, '--output', 'xml'], 'text, json'],
    ['status offline', ['status', ...OFFLINE], 'needs a cluster'],
  ])('%s', async (_, args, mention) => {
    expectOneLine(await guardCommand(...args), mention);
  });

  it.each(['--port', '--ops-port'])('%s in use', async (flag) => {
    const holder = createServer().listen(0, LOOPBACK);
    onTestFinished(() => void holder.close());
    await once(holder, 'listening');
    expectOneLine(
      await guardCommand(...SERVE, ...OFFLINE, flag, String(holder.address().port)),
      'already in use',
      flag,
    );
  });
});

describe('resolve', () => {
  it('prints the image alone', async () => {
    expect(await guardCommand('resolve', ...OFFLINE)).toEqual({
      code: 0,
      stdout: 'registry.k8s.io/coredns/coredns:v1.11.3\n',
      stderr: '',
    });
  });

  it('gives the origin and what is accepted as JSON, from a policy that PowerShell saved', async () => {
    const policy = file('utf16.yaml', Buffer.from('\ufeffversion:\r\n  pin: v1.12.4\r\n', 'utf16le'));
    const { stdout } = await guardCommand('resolve', ...OFFLINE, '--policy', policy, '--output', 'json');
    expect(JSON.parse(stdout)).toMatchObject({
      image: 'registry.k8s.io/coredns/coredns:v1.12.4',
      origin: 'pin',
      accepted: { match: 'series', range: '>=1.11.3 <=1.11.x || 1.12.4' },
    });
  });

  it('prints no image that it would have to invent', async () => {
    const result = await guardCommand('resolve', '--kubernetes-version', 'v1.33.1+rke2r1');
    expect(result).toEqual({ code: 1, stdout: '', stderr: expect.stringContaining('set version.pin') });
  });
});

it('is alive but not ready, and gives no verdict, while the cluster does not answer', async () => {
  const clusters = [{ name: 'c', cluster: { server: `https://${LOOPBACK}:${await freePort()}` } }];
  const contexts = [{ name: 'c', context: { cluster: 'c' } }];
  const kubeconfig = file('kubeconfig', JSON.stringify({ clusters, contexts, 'current-context': 'c' }));
  const guard = await startGuard({ kubeconfig, waitFor: '/healthz' });
  onTestFinished(() => guard.stop());
  await waitFor('the webhook port', () => guard.logs().some(({ msg }) => msg === 'listening'));
  expect(await send(`${guard.opsUrl}/readyz`)).toEqual({
    status: 503,
    text: expect.stringContaining('version'),
  });
  expect((await post(guard, '/validate', reviewOf(deployment('1.13.1')))).status).toBe(503);
  expect(guard.logs().filter(({ level }) => level === 'warn')).toMatchObject([
    { msg: expect.stringContaining('ECONNREFUSED') },
  ]);
  expectOneLine(
    await guardCommand('resolve', '--kubeconfig', kubeconfig),
    'cannot read the cluster',
    'ECONNREFUSED',
  );
});

it('keeps answering after SIGTERM, closing each connection, and then exits cleanly', async () => {
  const guard = await startGuard({ kubernetesVersion: '1.32.3', args: ['--shutdown-delay', '5'] });
  onTestFinished(() => guard.stop());
  const exited = guard.process.stop('SIGTERM');
  await waitFor('draining', async () => (await send(`${guard.opsUrl}/readyz`)).status === 503);
  const { body, headers } = await post(guard, '/validate', reviewOf(deployment('1.13.1')));
  expect([body.response.allowed, headers.connection]).toEqual([false, 'close']);
  expect(await exited).toMatchObject({ code: 0, stderr: '' });
});

it('follows its policy file, and keeps the last good one', async () => {
  const policy = file('followed.yaml', '');
  const guard = await startGuard({ kubernetesVersion: '1.32.3', args: ['--policy', policy] });
  onTestFinished(() => guard.stop());
  const isAllowed = async () =>
    (await post(guard, '/validate', reviewOf(deployment('1.13.1')))).body.response.allowed;
  expect(await isAllowed()).toBe(false);

  writeFileSync(policy, '\ufeffmode: warn\r\n', 'utf16le');
  await waitFor('the new policy', isAllowed);
  writeFileSync(policy, 'mode: enfroce');
  await waitFor('its refusal', () => guard.process.stdout.includes('followed.yaml:1: '));
  expect(await isAllowed()).toBe(true);
  expect((await send(`${guard.opsUrl}/metrics`)).text).toContain('policy_last_reload_successful 0');
});
