// Builds everything that a release ships into one folder, and packs that folder as the air-gap bundle.
import { copyFile, mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { Command, Option } from 'commander';
import { messageOf } from '../src/text/errors.js';
import { mustRun } from './lab/process.js';
import { inProject } from './project-files.js';
import { checksums, sha256Of } from './release/checksums.js';
import { BUILDERS, buildImage, DEFAULT_BASE_IMAGE, type ImageOptions } from './release/image.js';
import { krewManifest } from './release/krew.js';
import { BUNDLE, FILES, FOLDER, imageFile } from './release/names.js';
import { packChart, packCommand } from './release/packages.js';
import { bundleReadme } from './release/readme.js';
import { sbom } from './release/sbom.js';

interface ReleaseOptions extends ImageOptions {
  readonly out: string;
  readonly repository: string;
  readonly requireImage?: boolean;
}

/** The archives that could be built, by platform. */
async function buildImages(folder: string, options: ReleaseOptions): Promise<Map<string, string>> {
  const images = new Map<string, string>();
  for (const [at, platform] of options.platform.split(',').entries()) {
    const file = imageFile(platform, at);
    const whyNot = await buildImage(join(folder, file), { ...options, platform });
    if (whyNot === undefined) images.set(platform, file);
    else if (options.requireImage) throw new Error(`The image for ${platform} is required, but ${whyNot}`);
    else console.error(`For ${platform}, this release has no image: ${whyNot}`);
  }
  return images;
}

async function release(options: ReleaseOptions): Promise<void> {
  const out = resolve(options.out);
  const folder = join(out, FOLDER);
  const bundle = join(out, BUNDLE);
  const bundleSum = `${bundle}.sha256`;
  for (const stale of [folder, bundle, bundleSum]) await rm(stale, { recursive: true, force: true });
  await mkdir(folder, { recursive: true });

  const images = await buildImages(folder, options);
  await packCommand(join(folder, FILES.command));
  const krew = krewManifest(options.repository, await sha256Of(join(folder, FILES.command)));
  await writeFile(join(folder, FILES.krew), krew);
  await packChart(join(folder, FILES.chart));
  await copyFile(inProject('examples/helm/air-gap.yaml'), join(folder, FILES.values));
  await writeFile(join(folder, FILES.sbom), await sbom());
  await writeFile(join(folder, FILES.readme), bundleReadme(images));
  await writeFile(join(folder, FILES.checksums), await checksums(folder, await readdir(folder)));

  await mustRun('tar', ['-czf', BUNDLE, FOLDER], { cwd: out });
  await writeFile(bundleSum, await checksums(out, [BUNDLE]));
  for (const name of await readdir(folder)) console.log(join(options.out, FOLDER, name));
  for (const path of [bundle, bundleSum]) console.log(join(options.out, basename(path)));
}

await new Command('npm run release --')
  .description('Builds the files of a release, and the air-gap bundle that holds them.')
  .option('--out <folder>', 'where to put them', 'release')
  .addOption(
    new Option('--builder <program>', 'what builds the image (default: the first that works)').choices([
      ...BUILDERS,
      'none',
    ]),
  )
  .option('--runtime-image <image>', 'the base image, which must hold Node 24', DEFAULT_BASE_IMAGE)
  .option('--platform <platforms>', "the platforms of the clusters' nodes", 'linux/amd64,linux/arm64')
  .addOption(
    new Option('--repository <owner/name>', 'where on GitHub krew finds the release')
      .env('GITHUB_REPOSITORY')
      .default('YOUR-ORG/coredns-guard'),
  )
  .option('--require-image', 'fail if there is no builder or no base image')
  .action(release)
  .parseAsync()
  .catch((error: unknown) => {
    console.error(messageOf(error));
    process.exitCode = 1;
  });
