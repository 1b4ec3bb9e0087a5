import { expect, it } from 'vitest';
import { ownerOf } from '../../../src/cli/restore/owners.js';

const HELM = { 'meta.helm.sh/release-name': 'dns' };
const INSTANCE = { 'app.kubernetes.io/instance': 'dns' };

it.each([
  [
    {
      labels: { 'helm.toolkit.fluxcd.io/name': 'dns', 'helm.toolkit.fluxcd.io/namespace': 'flux' },
      annotations: HELM,
    },
    'flux -n flux suspend helmrelease dns',
  ],
  [
    { annotations: { 'argocd.argoproj.io/tracking-id': 'dns:/ConfigMap:kube-system/coredns' } },
    "Argo CD's Application dns will",
  ],
  [{ labels: INSTANCE, managedFields: [{ manager: 'argocd-controller' }] }, "Argo CD's Application dns will"],
  [{ labels: INSTANCE, annotations: HELM }, 'Helm release dns'],
  [{ labels: { 'addonmanager.kubernetes.io/mode': 'Reconcile' } }, 'add-on manager'],
])('names the owner of %j', (metadata, text) => {
  expect(ownerOf({ metadata })).toContain(text);
});

it('names none for an object that kubectl applied', () => {
  expect(
    ownerOf({ metadata: { labels: INSTANCE, managedFields: [{ manager: 'kubectl' }] } }),
  ).toBeUndefined();
});
