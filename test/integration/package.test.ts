// The command as users install it, outside the checkout.
import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, it, onTestFinished } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { scratchFolder } from '../../scripts/lab/cleanup.js';
import { LOOPBACK } from '../../scripts/lab/ports.js';
import { Child, mustRun, run } from '../../scripts/lab/process.js';
import { program } from '../../scripts/lab/programs.js';
import { inProject } from '../../scripts/project-files.js';
import { describeWith } from '../support/lab-programs.js';

const BUILD_INPUTS = [
  'package.json',
  'package-lock.json',
  'tsconfig.json',
  'policy.schema.json',
  'LICENSE',
  'src',
  'scripts/build.ts',
];
const OFFLINE = ['--kubernetes-version', '1.32.3'];

const folder = scratchFolder('package');
afterAll(() => folder.remove());

async function pack() {
  const args = ['pack', '--ignore-scripts', '--json', '--pack-destination', folder.path];
  const [{ filename, files }] = JSON.parse(await mustRun('npm', args, { cwd: inProject('') }));
  return { tarball: join(folder.path, filename), paths: files.map(({ path }) => path) };
}

async function gitUrl() {
  const cwd = join(folder.path, 'repository');
  for (const path of BUILD_INPUTS) cpSync(inProject(path), join(cwd, path), { recursive: true });
  const identity = [
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.com',
    '-c',
    'commit.gpgsign=false',
  ];
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Test']])
    await mustRun('git', args, { cwd });
  return `git+file://${cwd}`;
}

async function expectWorks(node, command, cwd) {
  expect(await mustRun(node, [command, '--version'], { cwd })).toBe(`${manifest.version}\n`);
  const checked = await run(node, [command, 'check', ...OFFLINE, inProject('examples/manifests/bad.yaml')], {
    cwd,
  });
  expect([checked.code, checked.stdout]).toEqual([1, expect.stringContaining('version-match')]);

  const server = new Child(
    node,
    [command, 'serve', ...OFFLINE, '--host', LOOPBACK, '--port', '0', '--ops-port', '0'],
    { cwd },
  );
  onTestFinished(() => server.stop());
  await server.waitUntil(() => server.stdout.includes('"listening"'));
  expect(await server.stop('SIGTERM')).toMatchObject({ code: 0, stderr: '' });
}

it('the package holds only the bundle, the policy’s schema and its papers', async () => {
  const { paths } = await pack();
  expect(paths.filter((path) => !path.startsWith('dist/')).sort()).toEqual([
    'LICENSE',
    'README.md',
    'package.json',
    'policy.schema.json',
  ]);
});

it.each([
  ['a tarball', async () => (await pack()).tarball],
  ['a git URL', gitUrl],
])('installed from %s, it runs --version, check and serve', async (name, source) => {
  const cwd = join(folder.path, name);
  mkdirSync(cwd);
  await mustRun(
    'npm',
    ['install', '--global', '--install-links', '--prefix', cwd, '--prefer-offline', await source()],
    { cwd },
  );
  await expectWorks(process.execPath, join(cwd, 'bin/coredns-guard'), cwd);
});

const describeWithTools = await describeWith('node24', 'actionlint');

describeWithTools('shipping', () => {
  it('the bundle runs on Node 24 with no node_modules', async () => {
    const cwd = join(folder.path, 'bundle');
    cpSync(inProject('dist'), cwd, { recursive: true });
    await expectWorks(await program('node24'), join(cwd, 'coredns-guard.js'), cwd);
  });

  it('the workflow passes actionlint', async () => {
    const result = await run(await program('actionlint'), [inProject('.github/workflows/ci.yaml')]);
    expect(result).toMatchObject({ code: 0, stdout: '' });
  });
});
