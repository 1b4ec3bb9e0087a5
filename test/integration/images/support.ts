// Every registry here is one that the test has started on loopback.
import { mkdtempSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { generate } from 'selfsigned';
import { afterAll, onTestFinished } from 'vitest';
import { scratchFolder } from '../../../scripts/lab/cleanup.js';
import { GUARD_BUNDLE } from '../../../scripts/lab/guard.js';
import { LOOPBACK } from '../../../scripts/lab/ports.js';
import { run } from '../../../scripts/lab/process.js';

/** A name that only the tests' proxy leads anywhere. */
export const PROXIED_HOST = 'mirror.test';

const folder = scratchFolder('images');
afterAll(() => folder.remove());

/** Writes the files into a new folder, and returns that. */
export function folderOf(files) {
  const path = mkdtempSync(join(folder.path, 'files-'));
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(path, name), typeof content === 'string' ? content : JSON.stringify(content), {
      mode: 0o755,
    });
  return path;
}

export const fileOf = (content, name = 'file.json') => join(folderOf({ [name]: content }), name);

const NO_SURROUNDINGS = Object.fromEntries(
  [
    'HTTP_PROXY',
    'HTTPS_PROXY',
    'NO_PROXY',
    'REGISTRY_AUTH_FILE',
    'DOCKER_CONFIG',
    'XDG_RUNTIME_DIR',
    'XDG_CONFIG_HOME',
    'KUBERNETES_SERVICE_HOST',
    'KUBECONFIG',
  ]
    .flatMap((name) => [name, name.toLowerCase()])
    .map((name) => [name, undefined]),
);

/** The command, with no cluster, login or proxy but those of `env`. */
export const cli = (args, env = {}) =>
  run(process.execPath, [GUARD_BUNDLE, ...args], { env: { ...NO_SURROUNDINGS, HOME: folder.path, ...env } });

export async function checked(args, env) {
  const { code, stdout, stderr } = await cli(['images', 'check', '--output=json', ...args], env);
  return { code, stderr, images: stdout && JSON.parse(stdout).images };
}

export const dockerConfig = (config) => ({ DOCKER_CONFIG: folderOf({ 'config.json': config }) });

export async function certificate() {
  const altNames = [
    { type: 7, ip: LOOPBACK },
    { type: 2, value: PROXIED_HOST },
  ];
  const { cert, private: key } = await generate([{ name: 'commonName', value: 'lab' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [
      { name: 'basicConstraints', cA: true },
      { name: 'subjectAltName', altNames },
    ],
  });
  return { cert, key, certFile: fileOf(cert, 'ca.pem'), keyFile: fileOf(key, 'key.pem') };
}

/** A plain HTTP server that lives as long as the test, and notes what it is asked. */
export async function serve(handle, make = createServer) {
  const requests = [];
  const server = make((request, response) => {
    requests.push({ url: request.url, authorization: request.headers.authorization });
    handle(request, response);
  });
  await new Promise((resolve) => server.listen(0, LOOPBACK, resolve));
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  return { server, requests, host: `${LOOPBACK}:${server.address().port}` };
}
