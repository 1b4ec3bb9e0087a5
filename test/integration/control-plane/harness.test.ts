import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, it, onTestFinished, vi } from 'vitest';
import { scratchFolder } from '../../../scripts/lab/cleanup.js';
import { answersOk } from '../../../scripts/lab/http.js';
import { freePort } from '../../../scripts/lab/ports.js';
import { Child } from '../../../scripts/lab/process.js';
import { locate } from '../../../scripts/lab/programs.js';
import { waitFor } from '../../../scripts/lab/wait.js';

afterEach(() => vi.unstubAllEnvs());

it.each(['SIGINT', 'SIGKILL'] as const)('leaves no server and no folder behind after %s', async (signal) => {
  const port = await freePort();
  const server = `require('http').createServer((_, response) => response.end()).listen(${port}, '127.0.0.1')`;
  const lab = new URL('../../../scripts/lab/', import.meta.url);
  const script = `
    const { Child } = await import('${lab}process.ts');
    const { scratchFolder } = await import('${lab}cleanup.ts');
    new Child(process.execPath, ['--eval', ${JSON.stringify(server)}]);
    console.log(scratchFolder('test').path);`;
  const owner = new Child(process.execPath, ['--import=tsx', '--input-type=module', '--eval', script]);
  const serving = () => answersOk(`http://127.0.0.1:${port}`);
  await owner.waitUntil(async () => owner.stdout !== '' && (await serving()));
  const folder = owner.stdout.trim();
  expect(existsSync(folder)).toBe(true);

  await owner.stop(signal);
  await waitFor('the clean-up', async () => !existsSync(folder) && !(await serving()));
});

it('takes a program from KUBEBUILDER_ASSETS only where its version fits, and says what is missing', async () => {
  const folder = scratchFolder('test');
  onTestFinished(() => folder.remove());
  const path = join(folder.path, 'kube-apiserver');
  writeFileSync(path, '#!/bin/sh\necho Kubernetes v1.99.1\n', { mode: 0o755 });
  vi.stubEnv('KUBEBUILDER_ASSETS', folder.path);
  vi.stubEnv('PATH', folder.path);

  expect(await locate('kube-apiserver')).toEqual({ found: true, path });
  expect(await locate('kube-apiserver@1.99.1')).toEqual({ found: true, path });
  expect(await locate('kube-apiserver@1.99.10')).toEqual({
    found: false,
    reason: expect.stringMatching(/KUBEBUILDER_ASSETS.*kubernetes-server=1\.99\.10/),
  });
});
