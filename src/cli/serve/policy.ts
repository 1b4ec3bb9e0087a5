// The policy that `serve` starts with, and where later ones come from.
import { statSync } from 'node:fs';
import type { Logger } from 'pino';
import type { KubeApi } from '../../cluster/api.js';
import { POLICY_KEY } from '../../cluster/policy-config-map.js';
import { readText } from '../../manifests/read-text.js';
import type { Policy, PolicySource } from '../../server/policy-reload.js';
import { PolicyConfigMapSource, policyFileSource } from '../../server/policy-sources.js';
import { InputError } from '../../text/errors.js';
import { type CommonOptions, settingsIn } from '../environment.js';

export interface PolicyOptions extends CommonOptions {
  readonly namespace?: string;
  readonly policyConfigMap?: string;
}

export async function openPolicy(
  options: PolicyOptions,
  api: KubeApi | undefined,
  log: Logger,
): Promise<{ policy: Policy; policySource: PolicySource | undefined }> {
  const { policy: file, policyConfigMap: name, namespace } = options;
  const parse = (text: string) => settingsIn(text, options);
  function readFile(): Policy {
    const text = file === undefined ? '' : readText(file);
    return { text, settings: parse(text) };
  }

  if (name === undefined) {
    const policy = readFile();
    // A pipe reads as empty the second time.
    const isRereadable = file !== undefined && statSync(file, { throwIfNoEntry: false })?.isFile() === true;
    return { policy, policySource: isRereadable ? policyFileSource(file, parse) : undefined };
  }
  if (api === undefined || namespace === undefined)
    throw new InputError('--policy-config-map needs a cluster, and --namespace as well.');
  const parseKey = (text: string) => settingsIn(text, { ...options, policy: POLICY_KEY });
  const policySource = new PolicyConfigMapSource(api, { namespace, name }, parseKey, log);
  return { policy: (await policySource.read()) ?? readFile(), policySource };
}
