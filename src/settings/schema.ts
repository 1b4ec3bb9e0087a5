import validRange from 'semver/ranges/valid.js';
import * as z from 'zod/mini';
import { DISTRIBUTION_NAMES, DNS_NAMESPACE, MATCH_NAMES } from '../catalog/distributions.js';
import { parseAddress } from '../go/address.js';
import { parseCIDR } from '../go/net.js';
import { parseAllowEntry } from '../image/allowlist.js';
import { isTag, isUntagged, referenceOf } from '../image/reference.js';
import { parseVersionTag } from '../image/tag.js';
import { isKindName, KINDS } from '../kube/kinds/index.js';
import { catalogSection } from './catalog.js';
import { described, nonEmptyList, optional, section, text, withDefault, word } from './fields.js';

export type Severity = 'deny' | 'warn';

/** What the policy file needs to know of a rule. */
export interface RuleSetting {
  readonly id: string;
  readonly severity: Severity;
}

const objectName = z
  .string()
  .check(
    z.regex(
      /^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$/,
      'is not a Kubernetes name: use lower-case letters, digits and "-"',
    ),
  );
const configMapEntry = z
  .string()
  .check(
    z.regex(
      /^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9]|[-a-z0-9.]{0,251}\*)?$/,
      'is not a Kubernetes name: use lower-case letters, digits and "-", and at most a final "*"',
    ),
  );

const allowEntry = z.pipe(
  z.string(),
  z.transform((entry: string, context) => {
    const parsed = parseAllowEntry(entry);
    if (parsed.ok) return parsed.entry;
    const message = `is not a registry, prefix, repository or image: ${parsed.fault}`;
    context.issues.push({ code: 'custom', input: entry, message });
    return z.NEVER;
  }),
);

function isRepository(value: string): boolean {
  const reference = referenceOf(value);
  return reference?.repository === value && isUntagged(reference);
}

const severityOf = ({ id, severity }: RuleSetting) =>
  withDefault(`What a finding of ${id} does.`, z.enum(['deny', 'warn', 'off']), severity);

const target = z.strictObject({
  namespace: withDefault('The namespace of the Deployment.', objectName, DNS_NAMESPACE),
  name: withDefault('The name of the Deployment.', objectName, 'coredns'),
  configMaps: withDefault(
    'ConfigMaps to guard besides NAME and NAME-custom. A final * stands for any ending.',
    z.array(configMapEntry),
    [],
  ),
});

const domainName = z
  .string()
  .check(z.regex(/^[\w*-]{1,63}(\.[\w-]{1,63})*\.?$/, 'is not a DNS name, such as db.example.com'));

const upstream = text(
  (value) => value.startsWith('/') || parseAddress(value.replace(/^\w+:\/\//, '')).ip !== undefined,
  'an address, such as 192.0.2.10 or 192.0.2.10:5353, or the path /etc/resolv.conf',
);

const expectation = z
  .strictObject({
    name: described('The whole name. No search path is applied.', domainName),
    type: withDefault(
      'The type of the question.',
      z.enum(['A', 'AAAA', 'CAA', 'CNAME', 'DS', 'HTTPS', 'MX', 'NS', 'PTR', 'SOA', 'SRV', 'SVCB', 'TXT']),
      'A',
    ),
    forwardsTo: optional('The upstreams that it is sent to.', nonEmptyList(upstream)),
    answers: optional('The records that CoreDNS itself replies with.', nonEmptyList(word)),
  })
  .check(
    z.refine(
      ({ forwardsTo, answers }) => forwardsTo === undefined || answers === undefined,
      'has both forwardsTo and answers, but a name is either sent on or answered: keep one',
    ),
  );

export type Expectation = z.output<typeof expectation>;

/** A key that lacks its namespace, or has one too many, would match no finding. */
function hasPartsOfItsKind(key: string): boolean {
  const [kind = '', ...rest] = key.split('/');
  return rest.length === (isKindName(kind) && KINDS[kind].isClusterScoped ? 1 : 2);
}

const exception = (rules: readonly RuleSetting[]) =>
  z.strictObject({
    rule: described('The id of the rule.', z.enum(rules.map(({ id }) => id))),
    object: described(
      'The object, as findings name it.',
      text(
        (key) => /^[A-Z][A-Za-z]+(\/[a-z0-9-]+)?\/[^/\s]+$/.test(key) && hasPartsOfItsKind(key),
        'KIND/NAMESPACE/NAME, such as Deployment/kube-system/coredns, or KIND/NAME for a cluster-scoped kind',
      ),
    ),
    reason: described('Why it is made.', word),
    until: described(
      'Its last day, in UTC.',
      text((day) => z.iso.date().safeParse(day).success, 'a date, such as 2027-03-01'),
    ),
  });

export type Exception = z.output<ReturnType<typeof exception>>;

/** The rules are passed in because they themselves read the settings. */
export const settingsSchemaFor = (rules: readonly RuleSetting[]) =>
  z.strictObject({
    mode: withDefault(
      'enforce denies; warn admits and warns; audit admits, fills no tag and only records.',
      z.enum(['enforce', 'warn', 'audit']),
      'enforce',
    ),
    distribution: withDefault(
      'Whose names, images and versions to expect.',
      z.enum(['auto', ...DISTRIBUTION_NAMES]),
      'auto',
    ),
    version: section('Which CoreDNS versions are accepted.', {
      match: optional('How far a version may be from what is shipped for the cluster.', z.enum(MATCH_NAMES)),
      allow: optional(
        'A semver range that is accepted in addition.',
        text(
          (range) => range.trim() !== '' && validRange(range) !== null,
          'a semver range, such as ">=1.12.1 <1.15"',
        ),
      ),
      pin: optional(
        'The default for empty tags.',
        text(
          (tag) => isTag(tag) && parseVersionTag(tag) !== undefined,
          'a tag with a full version, such as v1.12.4',
        ),
      ),
      honorKubeadmConfig: withDefault('Whether dns.imageTag in kubeadm-config counts.', z.boolean(), true),
    }),
    images: section('Where images may come from.', {
      allow: withDefault(
        'Registries, prefixes, repositories or images. Empty allows all.',
        z.array(allowEntry),
        [],
      ),
      defaultRepository: optional(
        'The repository for a missing image.',
        text(isRepository, 'a repository without a tag, such as registry.example.com/k8s/coredns'),
      ),
      custom: withDefault(
        "Whether the CoreDNS image is your own build, and not a copy of upstream's.",
        z.boolean(),
        false,
      ),
      preloaded: withDefault('Whether nodes hold the images and cannot pull them.', z.boolean(), false),
    }),
    catalog: catalogSection,
    corefile: section('How Corefiles are judged.', {
      extraPlugins: withDefault('Plugins compiled into a custom image.', z.array(word), []),
    }),
    dns: section('What the cluster expects of its DNS.', {
      clusterDomain: optional(
        "The domain of Service names. By default the kubelets' or kubeadm's.",
        domainName,
      ),
      podNetworks: withDefault(
        "The networks that pods ask from. By default kubeadm's podSubnet.",
        z.array(text((network) => parseCIDR(network) !== undefined, 'a network, such as 10.244.0.0/16')),
        [],
      ),
      expect: withDefault('Names that must keep resolving.', z.array(expectation), []),
    }),
    targets: optional(
      "The Deployments to guard, in place of the distribution's.",
      z.array(target).check(z.minLength(1, 'would guard nothing: list a target, or remove the key')),
    ),
    rules: section(
      'The severity of each rule.',
      Object.fromEntries(rules.map((rule) => [rule.id, severityOf(rule)])),
    ),
    exceptions: withDefault('Denials that only warn, until a date.', z.array(exception(rules)), []),
    exempt: section('Writers who are never judged.', {
      users: withDefault('Exact user names.', z.array(word), []),
      groups: withDefault('Exact group names.', z.array(word), []),
    }),
    breakGlass: withDefault('Whether the break-glass annotation is honoured.', z.boolean(), true),
    controlPlanes: section('Control-plane objects to guard in a management cluster.', {
      kamaji: withDefault('TenantControlPlane and KamajiControlPlane.', z.boolean(), false),
      clusterApi: withDefault('KubeadmControlPlane.', z.boolean(), false),
    }),
  });

export type SettingsSchema = ReturnType<typeof settingsSchemaFor>;
export type Settings = Readonly<z.output<SettingsSchema>>;
export type Target = z.output<typeof target>;

export function jsonSchemaOf(schema: SettingsSchema): z.core.JSONSchema.BaseSchema {
  return z.toJSONSchema(schema, { io: 'input', target: 'draft-7' });
}
