// The configuration of EKS's CoreDNS add-on, wherever it is written.
import { DNS_NAMESPACE } from '../catalog/distributions.js';
import { parseVersionTag } from '../image/tag.js';
import { isRecord } from '../kube/fields.js';
import type { Settings } from '../settings/schema.js';
import { modelled } from './helm/modelled.js';
import { fieldAt, inField, inMapping, itemsOf, type SetValue, type Values } from './helm/values.js';
import type { Manifest } from './manifest.js';
import type { Input } from './read.js';
import { textAt } from './yaml-text.js';

function addOn(manifest: Manifest, values: Values, tag: string | undefined, settings: Settings): Input {
  const name = 'coredns';
  const release = { manifest, chart: { name }, name, namespace: DNS_NAMESPACE, values, afterwards: [] };
  // It may also be "latest" or "default".
  const version = parseVersionTag(tag) && tag;
  return modelled(release, 'eks', { version, isGuess: version === undefined }, settings);
}

/** eksctl's ClusterConfig lists its add-ons. An Addon of ACK or Crossplane is one. */
export function addOnsIn(manifest: Manifest, settings: Settings): Input[] {
  const text = ({ value }: SetValue, ...fields: string[]) =>
    fields.flatMap((field) => textAt(value, field) ?? [])[0];
  return [
    ...itemsOf(fieldAt(manifest, 'addons')),
    fieldAt(manifest, 'spec', 'forProvider') ?? fieldAt(manifest, 'spec') ?? [],
  ]
    .flat()
    .filter((at) => text(at, 'addonName', 'name') === 'coredns' && at.at('configurationValues'))
    .map((at) =>
      addOn(manifest, inField(at, 'configurationValues'), text(at, 'addonVersion', 'version'), settings),
    );
}

/** The file of `aws eks update-addon --configuration-values`. */
export const isAddOnFile = (value: unknown): boolean => isRecord(value) && typeof value.corefile === 'string';

export const addOnFile = (manifest: Manifest, settings: Settings): Input =>
  addOn(manifest, inMapping(fieldAt(manifest)), undefined, settings);
