// Variables that keep a container from being created, or CoreDNS from starting.
import gte from 'semver/functions/gte.js';
import { MEMORY_LIMIT_VARIABLE_SINCE } from '../../catalog/coredns-image.js';
import { configsOf } from '../../corefile/config.js';
import { containersOf } from '../../kube/pod-template.js';
import type { DnsPod } from '../../model/server.js';
import type { World } from '../../model/world.js';
import { printable, quoted } from '../../text/printable.js';
import type { Fault } from '../rule.js';
import { ifBuiltLikeStock } from './stock-image.js';

// What readGOMEMLIMIT takes, in Go's runtime/mgcpacer.go.
const GO_MEMORY_LIMIT = /^(?:|off|\+?\d+(?:[KMGT]iB|B)?)$/;

const API_SERVICE_NAME = /^kubernetes(?:\.default(?:\.svc(?:\..*)?)?)?$/;

const envPlace = ({ workload, path }: DnsPod) => ({ object: workload, path: `${path}/env` });

function memoryLimitFaults(pod: DnsPod): Fault[] {
  const { version } = pod.image;
  const value = pod.process.env('GOMEMLIMIT') ?? '';
  if (GO_MEMORY_LIMIT.test(value) || version === undefined || !gte(version, MEMORY_LIMIT_VARIABLE_SINCE))
    return [];
  const [, digits = '150', unit = 'M'] = /^(\d+) ?([KMGT])/.exec(value.toUpperCase()) ?? [];
  const message = `GOMEMLIMIT is ${quoted(value)}, on which a Go program exits as it starts. It takes a whole number with B, KiB, MiB, GiB or TiB, such as ${printable(digits)}${unit}iB.`;
  return [ifBuiltLikeStock(pod, { identity: 'GOMEMLIMIT', place: envPlace(pod), message })];
}

/** Only a warning: hostAliases or the node's resolver may know the name. */
function apiHostFaults(pod: DnsPod): Fault[] {
  const host = pod.process.env('KUBERNETES_SERVICE_HOST') ?? '';
  if (!API_SERVICE_NAME.test(host)) return [];
  if (!configsOf(pod.corefile?.blocks ?? [], 'kubernetes').some(({ isInCluster }) => isInCluster)) return [];
  const message = `KUBERNETES_SERVICE_HOST is ${quoted(host)}, a name that CoreDNS can resolve only once it has reached the API server, so new pods may never become ready. Remove the variable, or give an address.`;
  return [{ identity: 'API host', place: envPlace(pod), message, isUncertain: true }];
}

export const environmentFaults = (pod: DnsPod): Fault[] => [...memoryLimitFaults(pod), ...apiHostFaults(pod)];

/** Only a warning: an installer may write the other half next. A ConfigMap that is out of sight says nothing. */
export function missingKeyFaults({ workload }: DnsPod, { objects }: World): Fault[] {
  return containersOf(workload.pod).flatMap(({ container, path }) =>
    container.env.flatMap(({ name: variable, valueFrom }, index) => {
      const { name, key = '', optional } = valueFrom?.configMapKeyRef ?? {};
      if (name === undefined || optional === true) return [];
      if (objects.get('ConfigMap', workload.namespace, name)?.files.has(key) ?? true) return [];
      return {
        identity: `variable ${variable}`,
        place: { object: workload, path: `${path}/env/${index}` },
        message: `The variable ${printable(variable)} comes from the key ${quoted(key)}, which ConfigMap ${printable(name)} lacks, and new pods wait until it is there. Add the key, or mark the reference optional.`,
        isUncertain: true,
      };
    }),
  );
}
