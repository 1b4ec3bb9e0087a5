// Text that something else fills in between git and the cluster.
import { valueAt } from '../kube/fields.js';
import type { Manifest } from './manifest.js';
import { STANDARD_INPUT } from './read-text.js';

/** Flux's postBuild, envsubst and Argo CD's build environment. CoreDNS's own variables are `{$NAME}`. */
const VARIABLE = /\$\{[A-Za-z_][^}\n]*\}|\$ARGOCD_\w+/;
const PARAMETER = new RegExp(`${VARIABLE.source}|\\{\\{[^}\\n]*\\}\\}`);

const SUBSTITUTE = 'kustomize.toolkit.fluxcd.io/substitute';

/** The first variable in a text of this object. What is piped in has been rendered already. */
export function variableIn(text: string, manifest: Manifest): string | undefined {
  const { id, value, source } = manifest.installer?.manifest ?? manifest;
  const isOptedOut = ['annotations', 'labels'].some(
    (field) => valueAt(value, ['metadata', field, SUBSTITUTE]) === 'disabled',
  );
  if (isOptedOut || source.file === STANDARD_INPUT) return undefined;
  return (id.kind === 'ApplicationSet' ? PARAMETER : VARIABLE).exec(text)?.[0];
}
