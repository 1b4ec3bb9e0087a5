import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterAll, afterEach, describe, expect, it, vi } from 'vitest';
import { loadKubeconfig } from '../../../src/cluster/kubeconfig.js';

const folder = mkdtempSync(join(tmpdir(), 'kubeconfig-'));
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

function file(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const config = (name, port) =>
  JSON.stringify({
    'current-context': name,
    clusters: [{ name, cluster: { server: `https://127.0.0.1:${port}` } }],
    users: [{ name: 'same', user: { token: 't' } }],
    contexts: [{ name, context: { cluster: name, user: 'same' } }],
  });

describe('loadKubeconfig', () => {
  it('merges KUBECONFIG as kubectl does', () => {
    vi.stubEnv(
      'KUBECONFIG',
      [join(folder, 'absent'), file('a', config('a', 1)), file('b', config('b', 2))].join(delimiter),
    );
    expect(loadKubeconfig({}).config.getCurrentCluster().server).toBe('https://127.0.0.1:1');
    expect(loadKubeconfig({ context: 'b' }).config.getCurrentCluster().server).toBe('https://127.0.0.1:2');
    expect(loadKubeconfig({ context: 'c' }).reason).toContain('Pass --context with "a" or "b".');
  });

  it('does not fall back to localhost', () => {
    vi.stubEnv('KUBECONFIG', join(folder, 'absent'));
    vi.stubEnv('KUBERNETES_SERVICE_HOST', '');
    expect(loadKubeconfig({}).reason).toMatch(/^no cluster found/);
  });

  it.each(['', 'users: [ token: hunter2\n  x: {', 'plain words'])(
    'explains the file %j in one line without its content',
    (text) => {
      expect(loadKubeconfig({ kubeconfig: file('bad', text) }).reason).toMatch(
        /^(?!.*hunter2).*kubeconfig.*$/,
      );
    },
  );
});
