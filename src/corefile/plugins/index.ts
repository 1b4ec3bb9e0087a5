import type { PluginSpec } from '../setup/spec.js';
import { acl } from './acl.js';
import { ANSWER_PLUGINS } from './answers.js';
import { BACKEND_PLUGINS } from './backends.js';
import { cache } from './cache.js';
import { ENDPOINT_PLUGINS } from './endpoints.js';
import { FORWARDING_PLUGINS } from './forwarding.js';
import { hosts } from './hosts.js';
import { KUBERNETES_PLUGINS } from './kubernetes.js';
import { LOGGING_PLUGINS } from './logging.js';
import { rewrite } from './rewrite.js';
import { SERVER_PLUGINS } from './server.js';
import { SIGNING_PLUGINS } from './signing.js';
import { ZONE_PLUGINS } from './zone-files.js';

/**
 * Every plugin that a stock CoreDNS has had. Source: `plugin.cfg` and each plugin's setup code, at the
 * tags of github.com/coredns/coredns. docs/corefile.md says how to add a release.
 */
export const PLUGINS: ReadonlyMap<string, PluginSpec> = new Map(
  Object.entries({
    ...KUBERNETES_PLUGINS,
    ...FORWARDING_PLUGINS,
    ...ENDPOINT_PLUGINS,
    ...LOGGING_PLUGINS,
    ...SERVER_PLUGINS,
    ...ANSWER_PLUGINS,
    ...ZONE_PLUGINS,
    ...SIGNING_PLUGINS,
    ...BACKEND_PLUGINS,
    acl,
    cache,
    hosts,
    rewrite,
  }),
);
