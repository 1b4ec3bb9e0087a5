// Deployments that share CoreDNS's namespace and have nothing to do with it.
import type { ControlPlane } from './control-plane.js';

// With the managed fields that the server adds for them, these make a Deployment of 90 KB.
const VARIABLES = 575;

function largeDeployment(index: number) {
  const labels = { app: `other-${index}` };
  const env = Array.from({ length: VARIABLES }, (_, at) => ({
    name: `SETTING_${at}`,
    value: `${index}`.padEnd(54, 'x'),
  }));
  const containers = [{ name: 'app', image: 'example.com/app:1', env }];
  return {
    metadata: { name: labels.app },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
  };
}

export async function addLargeDeployments(plane: ControlPlane, count: number): Promise<void> {
  const path = '/apis/apps/v1/namespaces/kube-system/deployments';
  for (let index = 0; index < count; index++)
    await plane.mustRequest(path, { method: 'POST', body: largeDeployment(index) });
}
