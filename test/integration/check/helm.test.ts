// Releases that the real Helm renders. The model of the official chart knows no value `lastPlugin`.
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { scratchFolder } from '../../../scripts/lab/cleanup.js';
import { GUARD_BUNDLE } from '../../../scripts/lab/guard.js';
import { freePort, LOOPBACK } from '../../../scripts/lab/ports.js';
import { mustRun, run } from '../../../scripts/lab/process.js';
import { program } from '../../../scripts/lab/programs.js';
import { describeWith } from '../../support/lab-programs.js';
import { folderWith, yamlOf } from '../../unit/check/support.js';
import { flux, object } from '../../unit/manifests/helm/releases.js';

const CHART = resolve('test/fixtures/check/coredns-chart');
const TYPO = { lastPlugin: 'loadbalence' };

(await describeWith('helm3', 'helm4'))('a release whose chart is at hand', () => {
  const served = scratchFolder('charts');
  const asked = [];
  const server = createServer(({ url }, response) => {
    asked.push(url);
    if (url.startsWith('/charts/')) response.end(readFileSync(join(served.path, basename(url))));
    else response.writeHead(404).end();
  });
  let address;

  beforeAll(async () => {
    const port = await freePort();
    address = `http://${LOOPBACK}:${port}`;
    server.listen(port, LOOPBACK);
    await mustRun(await program('helm3'), ['package', CHART, '--destination', served.path]);
    await mustRun(await program('helm3'), ['repo', 'index', served.path, '--url', `${address}/charts`]);
  });
  afterAll(async () => {
    server.close();
    await served.remove();
  });

  async function check(files, flags = [], { chartAt, helm = 'helm3' } = {}) {
    const cwd = folderWith(files);
    if (chartAt) cpSync(CHART, join(cwd, chartAt), { recursive: true });
    const before = readdirSync(cwd, { recursive: true });
    const env = {
      PATH: dirname(await program(helm)) + delimiter + process.env.PATH,
      HOME: served.path,
      FORCE_COLOR: '0',
    };
    const args = [GUARD_BUNDLE, 'check', '--kubernetes-version=1.32.3', '--distribution=helm', ...flags, '.'];
    const result = await run(process.execPath, args, { cwd, env });
    expect(readdirSync(cwd, { recursive: true })).toEqual(before);
    return result;
  }

  const DENIED = {
    code: 1,
    stdout: expect.stringMatching(
      /"loadbalence" is not.*\| loadbalence\n.*Denied\. Checked 1 object: 1 denial/s,
    ),
  };
  const wrapper = (repository) => ({
    'dns/Chart.yaml': yamlOf({
      apiVersion: 'v2',
      name: 'dns',
      version: '1.0.0',
      dependencies: [{ name: 'coredns', version: '0.1.0', repository }],
    }),
    'dns/values.yaml': yamlOf({ coredns: TYPO }),
  });
  const fromRepository = (url) => ({
    'a.yaml': flux(TYPO, { version: '0.1.x', sourceRef: { kind: 'HelmRepository', name: 'mirror' } }),
    'sources/kustomization.yaml': 'resources: [a.yaml]\n',
    'sources/a.yaml': yamlOf(object('source.toolkit.fluxcd.io/v1', 'HelmRepository', { url }, 'mirror')),
  });

  it.each([
    [
      "a HelmRelease's path",
      { 'apps/a.yaml': flux(TYPO, { chart: './charts/dns', sourceRef: { kind: 'GitRepository' } }) },
      'charts/dns',
    ],
    [
      "an Application's path and valueFiles",
      {
        'a.yaml': yamlOf(
          object('argoproj.io/v1alpha1', 'Application', {
            source: { path: 'dns', helm: { valueFiles: ['prod.yaml'] } },
          }),
        ),
        'dns/prod.yaml': yamlOf(TYPO),
      },
      'dns',
    ],
    ['a subchart', wrapper('https://charts.example.com'), 'dns/charts/coredns'],
    ['a dependency by file://', wrapper('file://../vendor/coredns'), 'vendor/coredns'],
    [
      "a kustomization's charts",
      { 'kustomization.yaml': yamlOf({ helmCharts: [{ name: 'coredns', valuesInline: TYPO }] }) },
      'charts/coredns',
    ],
  ])('is rendered from %s', async (_, files, chartAt) => {
    expect(await check(files, [], { chartAt })).toMatchObject(DENIED);
  });

  it('is rendered from --chart, and then passes --strict with nothing left unsaid', async () => {
    expect(
      await check({ 'a.yaml': flux(TYPO) }, ['--chart', join(served.path, 'coredns-0.1.0.tgz')], {
        helm: 'helm4',
      }),
    ).toMatchObject(DENIED);
    expect(
      await check({ 'a.yaml': flux({ lastPlugin: 'log' }) }, ['--strict', '--chart', CHART]),
    ).toMatchObject({
      code: 0,
      stdout: 'Allowed. Checked 1 object: 0 denials, 0 warnings.\n',
    });
  });

  it('is fetched from its repository only on request', async () => {
    const files = fromRepository(`${address}/charts`);
    expect((await check(files)).stdout).toContain('were not judged: lastPlugin.');
    expect(asked).toEqual([]);
    expect(await check(files, ['--fetch-charts'])).toMatchObject(DENIED);
    expect(await check(wrapper(`${address}/charts`), ['--fetch-charts'], { helm: 'helm4' })).toMatchObject(
      DENIED,
    );
  });

  it("stops with Helm's words if the repository fails", async () => {
    expect(await check(fromRepository(`${address}/absent`), ['--fetch-charts'])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/helm template failed for HelmRelease\/kube-system\/coredns at .*404/),
    });
  });
});
