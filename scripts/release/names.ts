import manifest from '../../package.json' with { type: 'json' };

const { name, version } = manifest;

export const FOLDER = `${name}-${version}`;
export const BUNDLE = `${name}-bundle-${version}.tar.gz`;

/** The chart's default image, spelt in full so that podman and buildah do not file it under localhost. */
export const IMAGE = `docker.io/library/${name}:${version}`;

/** npm and Helm would give their packages one and the same name. */
export const FILES = {
  command: `${name}-cli-${version}.tgz`,
  chart: `${name}-chart-${version}.tgz`,
  image: `${name}-image-${version}.tar`,
  krew: `${name}-krew.yaml`,
  sbom: `${name}-sbom-${version}.cdx.json`,
  values: 'example-values.yaml',
  readme: 'README.md',
  checksums: 'SHA256SUMS',
};

/** The first platform's archive has the plain name. */
export const imageFile = (platform: string, at: number): string =>
  at === 0 ? FILES.image : FILES.image.replace('.tar', `-${platform.split('/').slice(1).join('')}.tar`);
