// Debian's docker-registry on loopback. Images are written straight into its storage, which is quick, reaches
// into the node's namespaces, and can leave a part out as a broken copy does.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { scratchFolder } from './cleanup.js';
import type { LabNode } from './node.js';
import { freePort, LOOPBACK } from './ports.js';
import { Child, mustRun, run } from './process.js';

export const REGISTRY_LOGIN = { username: 'lab', password: 'lab-password' };
const HTPASSWD = 'lab:$2y$04$6dGpOBTPjKlx7EPhiGWnB.cKjHrKTMDJ1faJ1bjfSPUExWCl3tDTW';

const OCI = 'application/vnd.oci.image';

export interface RegistryOptions {
  /** Serves on that node's loopback, from which containerd pulls without TLS. */
  readonly node?: LabNode;
  readonly tls?: { readonly certFile: string; readonly keyFile: string };
  /** `basic` takes `REGISTRY_LOGIN`. */
  readonly auth?: 'basic' | { readonly token: Record<string, string> };
  /** Serves the images of this one. */
  readonly sharing?: LabRegistry;
}

export interface Gaps {
  /** Platforms that the index names, and whose manifest is left out. */
  readonly withoutManifest?: readonly string[];
  readonly withoutLayer?: readonly string[];
}

export async function whyNoRegistry(): Promise<string | undefined> {
  const { code } = await run('docker-registry', ['--version']);
  return code === 0 ? undefined : 'a registry needs the Debian package docker-registry';
}

function described(type: string, content: string | Buffer) {
  const digest = `sha256:${createHash('sha256').update(content).digest('hex')}`;
  return { mediaType: `${OCI}.${type}`, digest, size: Buffer.byteLength(content) };
}

const manifestText = (type: string, fields: object) =>
  JSON.stringify({ schemaVersion: 2, mediaType: `${OCI}.${type}`, ...fields });

function platformOf(text: string) {
  const [os, architecture, variant] = text.split('/');
  return { os, architecture, variant };
}

export class LabRegistry {
  readonly #folder = scratchFolder('registry');
  readonly #storage: string;
  #process: Child | undefined;

  private constructor(
    readonly host: string,
    sharing: LabRegistry | undefined,
  ) {
    this.#storage = sharing ? sharing.#storage : join(this.#folder.path, 'storage');
  }

  static async start({ node, tls, auth, sharing }: RegistryOptions = {}): Promise<LabRegistry> {
    const registry = new LabRegistry(`${LOOPBACK}:${node ? 5000 : await freePort()}`, sharing);
    const [config, htpasswd] = [
      join(registry.#folder.path, 'config.yml'),
      join(registry.#folder.path, 'htpasswd'),
    ];
    writeFileSync(htpasswd, HTPASSWD);
    writeFileSync(
      config,
      JSON.stringify({
        version: '0.1',
        log: { accesslog: { disabled: true } },
        storage: { filesystem: { rootdirectory: registry.#storage } },
        http: { addr: registry.host, tls: tls && { certificate: tls.certFile, key: tls.keyFile } },
        auth: auth === 'basic' ? { htpasswd: { realm: 'lab', path: htpasswd } } : auth,
      }),
    );
    const args = ['serve', config];
    const child = node ? await node.spawn('docker-registry', args) : new Child('docker-registry', args);
    registry.#process = child;
    await child.waitUntil(() => child.stderr.includes('listening on'));
    return registry;
  }

  /** An image that runs nothing, under `PATH:TAG`: an index for a list of platforms, else one manifest. Returns its digest. */
  push(name: string, platforms: string | readonly string[], gaps: Gaps = {}): string {
    const [path = '', tag = ''] = name.split(':');
    const manifestOf = (platform: string) => {
      const layer = `${tag} ${platform}`;
      const type = 'layer.v1.tar';
      return manifestText('manifest.v1+json', {
        config: this.#addBlob(
          path,
          'config.v1+json',
          JSON.stringify({ ...platformOf(platform), author: tag }),
        ),
        layers: [
          gaps.withoutLayer?.includes(platform) ? described(type, layer) : this.#addBlob(path, type, layer),
        ],
      });
    };
    if (typeof platforms === 'string') return this.#tag(name, manifestOf(platforms));
    const manifests = platforms.map((platform) => {
      const manifest = manifestOf(platform);
      if (!gaps.withoutManifest?.includes(platform)) this.#addManifest(path, manifest);
      return { ...described('manifest.v1+json', manifest), platform: platformOf(platform) };
    });
    return this.#tag(name, manifestText('index.v1+json', { manifests }));
  }

  /** An archive of `ImageBuilder`, under `PATH:TAG`. Returns its digest. */
  async pushArchive(name: string, archive: string): Promise<string> {
    const [path = ''] = name.split(':');
    await mustRun('tar', ['-xf', archive, '-C', this.#folder.path]);
    const read = (file: string) => readFileSync(join(this.#folder.path, file));
    const [{ Config, Layers }] = JSON.parse(read('manifest.json').toString()) as [
      { Config: string; Layers: string[] },
    ];
    const config = this.#addBlob(path, 'config.v1+json', read(Config));
    const layers = Layers.map((layer) => this.#addBlob(path, 'layer.v1.tar', read(layer)));
    return this.#tag(name, manifestText('manifest.v1+json', { config, layers }));
  }

  async stop(): Promise<void> {
    await this.#process?.stop();
    await this.#folder.remove();
  }

  // The layout is that of distribution's registry/storage/paths.go.
  #write(path: string, content: string | Buffer): void {
    const file = join(this.#storage, 'docker/registry/v2', path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  }

  #addBlob(path: string, type: string, content: string | Buffer, links = '_layers') {
    const descriptor = described(type, content);
    const hex = descriptor.digest.slice('sha256:'.length);
    this.#write(`blobs/sha256/${hex.slice(0, 2)}/${hex}/data`, content);
    this.#write(`repositories/${path}/${links}/sha256/${hex}/link`, descriptor.digest);
    return descriptor;
  }

  #addManifest(path: string, manifest: string): string {
    return this.#addBlob(path, '', manifest, '_manifests/revisions').digest;
  }

  #tag(name: string, manifest: string): string {
    const [path = '', tag = ''] = name.split(':');
    const digest = this.#addManifest(path, manifest);
    this.#write(`repositories/${path}/_manifests/tags/${tag}/current/link`, digest);
    return digest;
  }
}
