// The table of rules. Findings, the manual and reports list them in this order.
import { clusterDns } from './cluster-dns.js';
import { corefileLint } from './corefile-lint.js';
import { corefileLoop } from './corefile-loop.js';
import { corefileMount } from './corefile-mount.js';
import { corefileSyntax } from './corefile-syntax.js';
import { corefileVersion } from './corefile-version.js';
import { deadUpstream } from './dead-upstream.js';
import { dnsExpectation } from './dns-expectation.js';
import { dnsOutage } from './dns-outage.js';
import { dnsRemoval } from './dns-removal.js';
import { dnsService } from './dns-service.js';
import { imageAllowlist } from './image-allowlist.js';
import { imagePullPolicy } from './image-pull-policy.js';
import { imageReference } from './image-reference.js';
import { kubernetesApi } from './kubernetes-api.js';
import { lostSettings } from './lost-settings.js';
import { networkPolicy } from './network-policy.js';
import { outsideDns } from './outside-dns.js';
import { podPlacement } from './pod-placement.js';
import { podStart } from './pod-start.js';
import { probeTarget } from './probe-target.js';
import { securityAdvisory } from './security-advisory.js';
import { refusedReload } from './refused-reload.js';
import { serviceAccountRbac } from './service-account-rbac.js';
import { stuckRollout } from './stuck-rollout.js';
import { versionAdvisory } from './version-advisory.js';
import { versionMatch } from './version-match.js';

export const RULES = [
  imageReference,
  imageAllowlist,
  imagePullPolicy,
  versionMatch,
  kubernetesApi,
  versionAdvisory,
  securityAdvisory,
  corefileSyntax,
  corefileVersion,
  corefileMount,
  corefileLoop,
  clusterDns,
  outsideDns,
  dnsExpectation,
  corefileLint,
  probeTarget,
  serviceAccountRbac,
  dnsService,
  dnsRemoval,
  podStart,
  podPlacement,
  lostSettings,
  networkPolicy,
  dnsOutage,
  refusedReload,
  stuckRollout,
  deadUpstream,
] as const;

export type RuleId = (typeof RULES)[number]['id'];

export const RULE_IDS: readonly RuleId[] = RULES.map(({ id }) => id);
