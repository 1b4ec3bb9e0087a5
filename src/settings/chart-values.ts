// Tells the chart's values from a policy file, since `--policy` takes both.
import { isRecord } from '../kube/fields.js';
import { jsonSchemaOf, type SettingsSchema } from './schema.js';

export const POLICY_KEY = 'policy';

/** The top-level keys of the chart's values.schema.json, but for `policy` and `image`. */
const OTHER_CHART_KEYS = [
  'affinity',
  'audit',
  'auditIntervalSeconds',
  'dashboard',
  'enabled',
  'extraEnv',
  'fullnameOverride',
  'global',
  'hostNetwork',
  'imagePullSecrets',
  'logLevel',
  'networkPolicy',
  'nodeSelector',
  'opsPort',
  'podAnnotations',
  'podDisruptionBudget',
  'podLabels',
  'podSecurityContext',
  'port',
  'priorityClassName',
  'prometheusRule',
  'rbac',
  'replicas',
  'resources',
  'serviceMonitor',
  'shutdownDelaySeconds',
  'spreadAcross',
  'surroundings',
  'tls',
  'tolerations',
  'webhook',
];

// With any other key, `image` is a slip for the policy's `images`.
const IMAGE_KEYS = ['registry', 'repository', 'tag', 'digest', 'pullPolicy'];

const isChartEntry = ([key, value]: [string, unknown]): boolean =>
  key === 'image'
    ? isRecord(value) && Object.keys(value).every((each) => IMAGE_KEYS.includes(each))
    : OTHER_CHART_KEYS.includes(key);

/** A file with a setting at the top is a policy, whatever else it holds, so that no setting is passed over. */
export function isChartValues(file: unknown, schema: SettingsSchema): boolean {
  if (!isRecord(file)) return false;
  if (!Object.hasOwn(file, POLICY_KEY)) return Object.entries(file).every(isChartEntry);
  return !Object.keys(jsonSchemaOf(schema).properties ?? {}).some((key) => Object.hasOwn(file, key));
}
