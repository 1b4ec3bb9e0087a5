// Who else writes an object, and will undo a restore unless its own source is mended too.
import { valueAt } from '../../kube/fields.js';
import { printable } from '../../text/printable.js';

type MetadataAt = (map: 'labels' | 'annotations', key: string) => string | undefined;

function flux(at: MetadataAt, group: string, kind: string): string | undefined {
  const [name, namespace = ''] = ['name', 'namespace'].map((key) =>
    at('labels', `${group}.toolkit.fluxcd.io/${key}`),
  );
  const suspend = `flux -n ${namespace} suspend ${kind.toLowerCase()} ${name}`;
  return (
    name &&
    `Flux's ${kind} ${namespace}/${name} will undo this. Revert the change in Git, or run "${suspend}".`
  );
}

/** Before 3.0, Argo CD marks what it applies only with the label that Helm charts set too. */
function argoCd(at: MetadataAt, managers: readonly unknown[]): string | undefined {
  const name =
    at('annotations', 'argocd.argoproj.io/tracking-id')?.split(':')[0] ??
    at('labels', 'argocd.argoproj.io/instance') ??
    (managers.some((each) => String(each).startsWith('argocd'))
      ? at('labels', 'app.kubernetes.io/instance')
      : undefined);
  return (
    name &&
    `Argo CD's Application ${name} will undo this when it syncs. Revert the change in Git, or run "argocd app set ${name} --sync-policy none".`
  );
}

function installer(at: MetadataAt, managers: readonly unknown[]): string | undefined {
  const release = at('annotations', 'meta.helm.sh/release-name');
  const manifest = at('annotations', 'objectset.rio.cattle.io/owner-name');
  if (release) return `The next upgrade of the Helm release ${release} will undo this. Mend its values.`;
  if (manifest) return `k3s will undo this when it applies its manifest ${manifest} again.`;
  if (at('labels', 'addonmanager.kubernetes.io/mode') === 'Reconcile')
    return "The platform's add-on manager will undo this.";
  return managers.includes('eks')
    ? 'The next update of the EKS add-on will undo this. Mend its configuration.'
    : undefined;
}

/** A sentence, or undefined if the object shows no owner. */
export function ownerOf(object: unknown): string | undefined {
  const at: MetadataAt = (map, key) => {
    const value = valueAt(object, ['metadata', map, key]);
    return typeof value === 'string' ? printable(value) : undefined;
  };
  const entries = valueAt(object, ['metadata', 'managedFields']);
  const managers = Array.isArray(entries) ? entries.map((entry) => valueAt(entry, ['manager'])) : [];
  return (
    flux(at, 'helm', 'HelmRelease') ??
    flux(at, 'kustomize', 'Kustomization') ??
    argoCd(at, managers) ??
    installer(at, managers)
  );
}
