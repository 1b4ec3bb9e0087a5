// What an installer will write, as manifests that lead back to it.
import { DISTRIBUTIONS, DNS_NAMESPACE, POD_LABEL_KEY } from '../catalog/distributions.js';
import { objectKey } from '../kube/types.js';
import type { Settings } from '../settings/schema.js';
import { printable } from '../text/printable.js';
import type { Layer, SetValue } from './helm/values.js';
import { type FileLocation, locateInFile, placeLabel } from './locate.js';
import type { Installer, Manifest } from './manifest.js';
import { type Input, NOTHING, readSource, skipping } from './read.js';
import { Source } from './source.js';
import { variableIn } from './variables.js';

function originIn(installer: Installer, installed: Manifest, pointer: string, line?: number): FileLocation {
  const found = installer.valueBehind(installed, pointer, line);
  const at = found?.at ?? (pointer.endsWith('/image') ? installer.versionAt : undefined);
  const location = at?.locate(found?.line) ?? locateInFile(installer.manifest, '/spec');
  return { ...location, excerpt: found?.excerpt ?? location.excerpt };
}

/** `text` holds the objects. Throws `InputError`. */
export function installedObjects(text: string, settings: Settings, installer: Installer): Input {
  const { id, source } = installer.manifest;
  const { manifests } = readSource(new Source(`what ${objectKey(id)} installs`, text), false, settings);
  const traced = (manifest: Manifest): Manifest => ({
    ...manifest,
    source: new Source(source.file, text),
    installer,
    origin: (pointer, line) => originIn(installer, manifest, pointer, line),
  });
  return { ...NOTHING, manifests: manifests.map(traced) };
}

export const unreadNotes = ({ id }: Manifest, layers: readonly Layer[]): Input =>
  skipping(
    ...layers.map(
      ({ unread = '', at }) =>
        `Did not check ${printable(unread)} of ${printable(objectKey(id))} at ${placeLabel(at.locate())}. To check it, render the manifests and pipe them into check.`,
    ),
  );

/** An image for manifests that lie elsewhere. They are taken to have the usual names. */
export function imageOverride(
  manifest: Manifest,
  image: string,
  { at, repositoryAt = at }: { at: SetValue; repositoryAt?: SetValue },
  settings: Settings,
): Input {
  if (variableIn(image, manifest) !== undefined)
    return unreadNotes(manifest, [{ steps: [], at, unread: 'the placeholder in the image' }]);
  const labels = { [POD_LABEL_KEY]: DISTRIBUTIONS.kubeadm.podLabel };
  const deployment = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { namespace: DNS_NAMESPACE, name: 'coredns' },
    spec: { template: { metadata: { labels }, spec: { containers: [{ name: 'coredns', image }] } } },
  };
  const { manifests } = installedObjects(JSON.stringify(deployment), settings, {
    manifest,
    valueBehind: () => ({ at, isFinal: true }),
    repositoryAt,
    guessed: /[:@][^/]*$/.test(image) ? [] : ['tag'],
    onlyConfigures: true,
    isModelled: true,
    isImageOnly: true,
  });
  return { ...NOTHING, overrides: manifests };
}
