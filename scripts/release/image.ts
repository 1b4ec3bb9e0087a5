// The image archive. It holds the same dist as the npm package, so one SBOM is true of both.
import { readFileSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { scratchFolder } from '../lab/cleanup.js';
import { mustRun, run } from '../lab/process.js';
import { inProject } from '../project-files.js';
import { IMAGE } from './names.js';

export const BUILDERS = ['docker', 'podman', 'buildah'] as const;
type Builder = (typeof BUILDERS)[number];

const DOCKERFILE = inProject('Dockerfile');
export const DEFAULT_BASE_IMAGE = /^ARG RUNTIME_IMAGE=(.+)/m.exec(readFileSync(DOCKERFILE, 'utf8'))?.[1];

export interface ImageOptions {
  readonly builder?: Builder | 'none';
  readonly runtimeImage: string;
  readonly platform: string;
}

const succeeds = async (builder: Builder, args: string[]) => (await run(builder, args)).code === 0;

async function firstThatWorks(builders: readonly Builder[]): Promise<Builder | undefined> {
  // Unlike `version`, `info` fails for a client whose engine is not running.
  for (const builder of builders) if (await succeeds(builder, ['info'])) return builder;
  return undefined;
}

async function whyNoBase(builder: Builder, options: ImageOptions): Promise<string | undefined> {
  const { runtimeImage, platform } = options;
  // A base of another platform would give an image whose Node cannot run.
  const format = `--format={{${builder === 'buildah' ? '.OCIv1' : ''}.Architecture}}`;
  const fits = async () =>
    (await run(builder, ['inspect', '--type=image', format, runtimeImage])).stdout.trim() ===
    platform.split('/')[1];
  if (await fits()) return undefined;
  const { stderr } = await run(builder, ['pull', `--platform=${platform}`, runtimeImage]);
  if (await fits()) return undefined;
  return `${builder} could not pull the base image ${runtimeImage} for ${platform}. Name a copy that it can reach with --runtime-image.\n${stderr.trim()}`;
}

async function build(builder: Builder, { runtimeImage, platform }: ImageOptions): Promise<void> {
  const context = scratchFolder('image');
  await cp(inProject('dist'), context.path, { recursive: true });
  await cp(inProject('LICENSE'), join(context.path, 'LICENSE'));
  // The files must be readable by any user id, whatever the umask here.
  await mustRun('chmod', ['-R', 'a+rX', context.path]);
  await mustRun(builder, [
    ...['build', `--file=${DOCKERFILE}`, `--tag=${IMAGE}`, `--platform=${platform}`],
    ...['--target=prebuilt', `--build-arg=RUNTIME_IMAGE=${runtimeImage}`],
    context.path,
  ]);
  await context.remove();
}

/** Returns why there is no image, if the builder or the base image is missing. A build that fails throws. */
export async function buildImage(file: string, options: ImageOptions): Promise<string | undefined> {
  if (options.builder === 'none') return '--builder is none.';
  const wanted = options.builder ? [options.builder] : BUILDERS;
  const builder = await firstThatWorks(wanted);
  if (builder === undefined)
    return `no builder works here (tried ${wanted.join(', ')}). Install or start one.`;
  const obstacle = await whyNoBase(builder, options);
  if (obstacle !== undefined) return obstacle;

  await build(builder, options);
  const save =
    builder === 'buildah'
      ? ['push', IMAGE, `docker-archive:${file}:${IMAGE}`]
      : ['save', `--output=${file}`, IMAGE];
  await mustRun(builder, save);
  return undefined;
}
