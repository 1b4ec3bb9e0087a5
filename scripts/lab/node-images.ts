// Images for the lab node, made with buildah from programs on this machine. None is pulled.
import { existsSync } from 'node:fs';
import { copyFile, cp, mkdir, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { scratchFolder } from './cleanup.js';
import { IMAGE_NODE_FLAGS } from './node-flags.js';
import { mustRun, run } from './process.js';
import { program } from './programs.js';

export const PAUSE_IMAGE = 'registry.k8s.io/pause:3.6';

const PROJECT = fileURLToPath(new URL('../..', import.meta.url));
const BUILD_BASE = 'localhost/build-base';
const RUNTIME_BASE = 'localhost/runtime-base';

/** Copies a program into a root file system, with the shared libraries that it loads. */
async function copyProgram(root: string, source: string, target: string): Promise<void> {
  const copy = async (from: string, to: string) => {
    await mkdir(dirname(join(root, to)), { recursive: true });
    await copyFile(from, join(root, to));
  };
  await copy(source, target);
  // ldd fails on a static program, which needs nothing.
  const { stdout } = await run('ldd', [source]);
  for (const [, library = ''] of stdout.matchAll(/=> (\/.+) \(0x/g))
    await copy(library, `/lib/${basename(library)}`);
  for (const [, loader = ''] of stdout.matchAll(/^\s*(\/\S+) \(0x/gm)) await copy(loader, loader);
}

async function npmSetting(name: string): Promise<string> {
  return (await mustRun('npm', ['config', 'get', name])).trim();
}

/** Each method returns an archive for `LabNode.loadImage`. */
export class ImageBuilder {
  readonly #folder = scratchFolder('images');

  /** The image that holds a pod's namespaces. It has only to stay alive. */
  async pause(): Promise<string> {
    await this.#assemble(PAUSE_IMAGE, ['--entrypoint=["/sleep", "infinity"]'], (root) =>
      copyProgram(root, '/bin/sleep', '/sleep'),
    );
    return this.#archive(PAUSE_IMAGE);
  }

  /** CoreDNS 1.8.4, under this name, with these files beside it. */
  async coredns(image: string, files: Readonly<Record<string, string>> = {}): Promise<string> {
    const binary = await program('coredns@1.8.4');
    await this.#assemble(image, ['--entrypoint=["/coredns"]'], async (root) => {
      await copyProgram(root, binary, '/coredns');
      for (const [name, text] of Object.entries(files)) await writeFile(join(root, name), text);
    });
    return this.#archive(image);
  }

  /**
   * CoreDNS 1.8.4 again, packed as the Dockerfile of 1.11.3 packs its own, since no such program is at hand.
   * It shows what comes of the file capability, the named user and the working directory, and nothing else.
   */
  async nonRootCoredns(image: string): Promise<string> {
    const binary = await program('coredns@1.8.4');
    const config = ['--entrypoint=["/coredns"]', '--user=nonroot:nonroot', '--workingdir=/home/nonroot'];
    await this.#assemble(image, config, async (root) => {
      await copyProgram(root, binary, '/coredns');
      // Debian's iproute2 brings setcap with it.
      await mustRun('setcap', ['cap_net_bind_service=+ep', join(root, 'coredns')]);
      await mkdir(join(root, 'etc'));
      await writeFile(join(root, 'etc/passwd'), 'nonroot:x:65532:65532::/home/nonroot:\n');
      await writeFile(join(root, 'etc/group'), 'nonroot:x:65532:\n');
    });
    return this.#archive(image);
  }

  /** The program in `dist` beside Node, which takes seconds where the Dockerfile takes a minute. */
  async builtGuard(image: string): Promise<string> {
    const node = await program('node24');
    const entrypoint = JSON.stringify(['/node', ...IMAGE_NODE_FLAGS, '/app/coredns-guard.js']);
    await this.#assemble(image, [`--entrypoint=${entrypoint}`, '--user=65532:65532'], async (root) => {
      await copyProgram(root, node, '/node');
      await cp(join(PROJECT, 'dist'), join(root, 'app'), { recursive: true });
    });
    return this.#archive(image);
  }

  /** Builds the project's Dockerfile, on bases that stand in for its default ones. */
  async guard(image: string): Promise<string> {
    const node = await program('node24');
    // Like distroless: no shell, and Node off the PATH.
    await this.#assemble(RUNTIME_BASE, ['--env=PATH=/usr/bin:/bin'], (root) =>
      copyProgram(root, node, '/nodejs/bin/node'),
    );
    await this.#assemble(BUILD_BASE, ['--env=PATH=/usr/bin:/bin'], async (root) => {
      await copyProgram(root, node, '/usr/bin/node');
      for (const tool of ['/bin/sh', '/bin/chmod', '/usr/bin/env']) await copyProgram(root, tool, tool);
      await cp(join(dirname(node), '../lib/node_modules/npm'), join(root, 'npm'), { recursive: true });
      await symlink('/npm/bin/npm-cli.js', join(root, 'usr/bin/npm'));
      await mkdir(join(root, 'tmp'));
    });
    await this.#buildah([
      ...['build', '--isolation=chroot', '--pull-never', `--tag=${image}`],
      ...[`--build-arg=BUILD_IMAGE=${BUILD_BASE}`, `--build-arg=RUNTIME_IMAGE=${RUNTIME_BASE}`],
      ...(await this.#npmFlags()),
      PROJECT,
    ]);
    return this.#archive(image);
  }

  remove(): Promise<void> {
    return this.#folder.remove();
  }

  /** Lends the build this machine's npm registry and cache, which `npm ci` has filled. */
  async #npmFlags(): Promise<string[]> {
    const settings = [`registry=${await npmSetting('registry')}`, 'cache=/npm-cache', 'prefer-offline=true'];
    const cache = await npmSetting('cache');
    await mkdir(cache, { recursive: true });
    const flags = [`--volume=${cache}:/npm-cache`];
    const caFile = await npmSetting('cafile');
    if (existsSync(caFile)) {
      settings.push('cafile=/npm-ca.crt');
      flags.push(`--volume=${caFile}:/npm-ca.crt:ro`);
    }
    const npmrc = join(this.#folder.path, 'npmrc');
    await writeFile(npmrc, settings.join('\n'));
    return [...flags, `--secret=id=npmrc,src=${npmrc}`];
  }

  async #assemble(image: string, config: string[], fill: (root: string) => Promise<void>): Promise<void> {
    const container = await this.#buildah(['from', 'scratch']);
    await fill(await this.#buildah(['mount', container]));
    await this.#buildah(['config', ...config, container]);
    await this.#buildah(['commit', '--rm', container, image]);
  }

  async #archive(image: string): Promise<string> {
    const archive = join(this.#folder.path, `${encodeURIComponent(image).replaceAll('%', '_')}.tar`);
    await this.#buildah(['push', image, `docker-archive:${archive}:${image}`]);
    return archive;
  }

  /** With storage of its own, and the one driver that mounts nothing and so leaves nothing mounted. */
  async #buildah(args: readonly string[]): Promise<string> {
    const { path } = this.#folder;
    const storage = [
      `--root=${join(path, 'storage')}`,
      `--runroot=${join(path, 'run')}`,
      '--storage-driver=vfs',
    ];
    return (await mustRun('buildah', [...storage, ...args])).trim();
  }
}
