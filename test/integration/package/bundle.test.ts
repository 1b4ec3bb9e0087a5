// The release, as someone meets it who has nothing but the bundle.
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import manifest from '../../../package.json' with { type: 'json' };
import { scratchFolder } from '../../../scripts/lab/cleanup.js';
import { freePort, LOOPBACK } from '../../../scripts/lab/ports.js';
import { mustRun, run } from '../../../scripts/lab/process.js';
import { program } from '../../../scripts/lab/programs.js';
import { LabRegistry, whyNoRegistry } from '../../../scripts/lab/registry.js';
import { inProject } from '../../../scripts/project-files.js';
import { BUNDLE, FILES, FOLDER, imageFile } from '../../../scripts/release/names.js';
import { describeUnless, describeWith } from '../../support/lab-programs.js';
import { expectMainJob } from './main-job.js';

const ARM_IMAGE = imageFile('linux/arm64', 1);

const buildah = (await run('sh', ['-c', 'command -v buildah'])).stdout.trim();
const describeRelease = await describeWith('helm4', 'kubectl', 'node24');
const whyNoImage = buildah ? await whyNoRegistry() : 'buildah is not on PATH';
const describeImage = describeUnless(whyNoImage);

const folder = scratchFolder('bundle');
afterAll(() => folder.remove());
const at = (...path) => join(folder.path, ...path);
const cwd = at('inside', FOLDER);
const installed = at('prefix/lib/node_modules/coredns-guard');
const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
let env;

async function unpack(archive, into) {
  mkdirSync(into, { recursive: true });
  await mustRun('tar', ['-xf', archive, '-C', into]);
}

const release = (out, ...flags) =>
  run(process.execPath, ['--import=tsx', 'scripts/release.ts', `--out=${at(out)}`, ...flags], {
    cwd: inProject(''),
    env,
  });

/** The base has an image for each platform, as distroless does. */
async function releaseOnEmptyBase() {
  const registry = await LabRegistry.start();
  try {
    writeFileSync(at('registries.conf'), `[[registry]]\nlocation = "${registry.host}"\ninsecure = true\n`);
    const base = `${registry.host}/base:1`;
    const script = `for arch in amd64 arm64; do
      empty=$(buildah from scratch) && buildah config --arch $arch $empty && buildah commit --rm --manifest list $empty
    done && buildah manifest push --tls-verify=false --all --rm list docker://${base}`;
    await mustRun('sh', ['-c', script], { env });
    return await release('out', `--runtime-image=${base}`, '--require-image', '--repository=example/guard');
  } finally {
    await registry.stop();
  }
}

/** Runs the README's commands that start with these words, as they are written. */
async function followReadme(start) {
  const lines = readFileSync(join(cwd, FILES.readme), 'utf8').split('\n');
  const [command] = lines.filter((line) => line.startsWith(start));
  return mustRun('sh', ['-c', command], { cwd, env });
}

describeRelease('the bundle', () => {
  beforeAll(async () => {
    // Docker and podman are out of order, and buildah has storage of its own.
    const storage = `--root=${at('storage')} --runroot=${at('run')} --storage-driver=vfs --registries-conf=${at('registries.conf')}`;
    const tools = { docker: 'exit 1', podman: 'exit 1', buildah: `exec '${buildah}' ${storage} "$@"` };
    mkdirSync(at('tools'));
    for (const [name, script] of Object.entries(tools))
      writeFileSync(at('tools', name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    env = {
      PATH: [at('prefix/bin'), at('tools'), dirname(await program('helm4')), process.env.PATH].join(':'),
      KUBECONFIG: '/dev/null',
      npm_config_prefix: at('prefix'),
      npm_config_cache: at('empty-cache'),
    };
    const built = await (whyNoImage
      ? release('out', '--builder=none', '--repository=example/guard')
      : releaseOnEmptyBase());
    expect(built, built.stderr).toMatchObject({ code: 0 });
    mkdirSync(at('inside'));
    for (const name of [BUNDLE, `${BUNDLE}.sha256`]) copyFileSync(at('out', name), at('inside', name));
    await unpack(at('inside', BUNDLE), at('inside'));
    await followReadme('npm install --global --offline');
    await unpack(join(cwd, FILES.chart), at('chart'));
  });

  it('has a checksum for itself and for each file', async () => {
    await mustRun('sha256sum', ['--check', `${BUNDLE}.sha256`], { cwd: at('inside') });
    const checked = (await followReadme('sha256sum')).match(/.+(?=: OK)/g);
    const expected = [...Object.values(FILES), ARM_IMAGE]
      .filter((name) => !whyNoImage || !name.endsWith('.tar'))
      .sort();
    expect([...checked, FILES.checksums].sort()).toEqual(expected);
    expect(readdirSync(cwd).sort()).toEqual(expected);
  });

  it('installs only the program, the policy’s schema and its papers', () => {
    expect(readdirSync(installed).sort()).toEqual([
      'LICENSE',
      'README.md',
      'dist',
      'package.json',
      'policy.schema.json',
    ]);
  });

  it('installs a command that does its main job', () => expectMainJob([at('prefix/bin/coredns-guard')], cwd));

  it('has a chart that renders with the example values', async () => {
    const args = ['template', 'coredns-guard', FILES.chart, '--values', FILES.values];
    expect(await mustRun('helm', args, { cwd, env })).toContain(
      `image: "registry.example.com/k8s/coredns-guard:${manifest.version}"`,
    );
  });

  it('has an SBOM of what is bundled, in the versions of the lock file', () => {
    const { bomFormat, components } = readJson(join(cwd, FILES.sbom));
    const notices = readFileSync(join(installed, 'dist/THIRD-PARTY-NOTICES.txt'), 'utf8');
    const names = new Set(components.map(({ name }) => name));
    expect([bomFormat, names]).toEqual(['CycloneDX', new Set(notices.match(/(?<=^== )\S+(?= ==$)/gm))]);
    expect([names.has('fastify'), names.has('esbuild')]).toEqual([true, false]);
    const locked = Object.entries(readJson(inProject('package-lock.json')).packages).map(
      ([path, { version }]) => `pkg:npm/${path.replace(/.*node_modules\//, '')}@${version}`,
    );
    expect(locked).toEqual(expect.arrayContaining(components.map(({ purl }) => decodeURIComponent(purl))));
  });

  it('does not name the npm mirror of the machine that built it', async () => {
    const { host } = new URL(await mustRun('npm', ['config', 'get', 'registry']));
    const found = await run('grep', ['-rlF', host, cwd, installed, at('chart')]);
    expect(found).toMatchObject({ code: 1, stdout: '' });
  });

  it('is a kubectl plugin, with completion', async () => {
    const kubectl = async (...args) => run(await program('kubectl'), args, { cwd, env });
    const bad = inProject('examples/manifests/bad.yaml');
    expect(await kubectl('coredns-guard', 'check', '--kubernetes-version=1.32.3', bad)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('version-match'),
    });
    expect((await kubectl('coredns-guard', 'plan', '--help')).stdout).toContain(
      'Usage: kubectl coredns-guard plan',
    );
    expect((await kubectl('__complete', 'coredns-guard', 'plan', '-o', '')).stdout).toBe('text\njson\n:4\n');
  });

  it('has a krew manifest whose archive works as a plugin where krew puts it', async () => {
    const [{ uri, sha256, bin, files }] = parse(readFileSync(join(cwd, FILES.krew), 'utf8')).spec.platforms;
    expect(uri).toBe(
      `https://github.com/example/guard/releases/download/v${manifest.version}/${FILES.command}`,
    );
    expect(await mustRun('sha256sum', [FILES.command], { cwd })).toContain(sha256);
    await unpack(join(cwd, FILES.command), at('krew'));
    symlinkSync(at('krew', dirname(files[0].from), bin), at('krew/kubectl-coredns_guard'));
    const plugin = { env: { PATH: `${at('krew')}:${dirname(process.execPath)}` } };
    expect(await mustRun(await program('kubectl'), ['coredns-guard', '--version'], plugin)).toBe(
      `${manifest.version}\n`,
    );
  });

  it('is built without an image where no builder works, and says so', async () => {
    const { code, stderr } = await release('no-builder', '--builder=docker');
    expect([code, stderr]).toEqual([0, expect.stringContaining('no image: no builder works here')]);
    const listed = await mustRun('tar', ['-tzf', at('no-builder', BUNDLE)]);
    expect([listed.includes(FILES.chart), listed.includes(FILES.image)]).toEqual([true, false]);
    expect(readFileSync(at('no-builder', FOLDER, FILES.readme), 'utf8')).toContain('without the image');
  });

  describeImage('the image', () => {
    it('has the chart’s default name, and the same program, which runs on Node 24', async () => {
      await unpack(join(cwd, FILES.image), at('image'));
      for (const layer of readJson(at('image/manifest.json'))[0].Layers)
        await unpack(at('image', layer), at('image-root'));
      const [{ RepoTags, Config }] = readJson(at('image/manifest.json'));
      expect(RepoTags).toEqual([`docker.io/library/coredns-guard:${manifest.version}`]);
      await mustRun('diff', ['-r', '--exclude=LICENSE', join(installed, 'dist'), at('image-root/app')]);
      const entrypoint = readJson(at('image', Config)).config.Entrypoint.slice(1);
      const inRoot = entrypoint.map((word) => word.replace(/^\//, at('image-root/')));
      await expectMainJob([await program('node24'), ...inRoot], at('image-root'));
    });

    it('is there for amd64 and for arm64', async () => {
      const architectures = [FILES.image, ARM_IMAGE].map(async (file) => {
        await unpack(join(cwd, file), at(`of-${file}`));
        return readJson(at(`of-${file}`, readJson(at(`of-${file}`, 'manifest.json'))[0].Config)).architecture;
      });
      expect(await Promise.all(architectures)).toEqual(['amd64', 'arm64']);
    });

    it('stops the release under --require-image when its base cannot be pulled', async () => {
      const port = await freePort();
      const registry = createServer((_, response) => response.writeHead(404).end()).listen(port, LOOPBACK);
      onTestFinished(() => void registry.close());
      const base = `${LOOPBACK}:${port}/base`;
      const { code, stderr } = await release('no-base', '--require-image', `--runtime-image=${base}`);
      expect([code, stderr]).toEqual([1, expect.stringContaining(`could not pull the base image ${base}`)]);
      expect(existsSync(at('no-base', BUNDLE))).toBe(false);
    });
  });
});
