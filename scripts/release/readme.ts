import manifest from '../../package.json' with { type: 'json' };
import { FILES } from './names.js';

const { name, version, description } = manifest;
const MIRRORED = `registry.example.com/k8s/${name}:${version}`;

function imageSteps(images: ReadonlyMap<string, string>): string {
  const [first, ...others] = images;
  if (first === undefined) return NO_IMAGE;
  return `Push the image, which is for ${first[0]}, to your registry:

\`\`\`sh
docker load -i ${first[1]}
docker tag ${name}:${version} ${MIRRORED}
docker push ${MIRRORED}
\`\`\`${others.map(([platform, file]) => `\n\nFor nodes of ${platform}, load \`${file}\` instead.`).join('')}`;
}

const NO_IMAGE = `This bundle was built without the image, which the chart needs. Build the Dockerfile of version ${version}, and push the result as \`${MIRRORED}\`.`;

/** `images` are the bundle's archives, by platform. */
export const bundleReadme = (images: ReadonlyMap<string, string>): string => `# ${name} ${version}

${description}.

Check that the files arrived whole, and install the command. It needs Node ${manifest.engines.node} and no network:

\`\`\`sh
sha256sum --check ${FILES.checksums}
npm install --global --offline ./${FILES.command}
\`\`\`

With krew, \`kubectl krew install --manifest ${FILES.krew} --archive ${FILES.command}\` installs it as a plugin of kubectl instead.

${imageSteps(images)}

Put your registry and its pull Secret into \`${FILES.values}\`. Then install the chart, and see that the guard is enforcing:

\`\`\`sh
helm install ${name} ./${FILES.chart} --namespace ${name} --create-namespace --values ${FILES.values} --wait
${name} status
\`\`\`

\`${FILES.sbom}\` lists the libraries inside the program, in CycloneDX format. It does not cover the image's base, which holds Node.
`;
