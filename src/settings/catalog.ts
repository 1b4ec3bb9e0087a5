// The policy's additions to the catalogue, for a cluster that cannot get a newer guard.
import * as z from 'zod/mini';
import { isDigest } from '../image/reference.js';
import { parseVersionTag } from '../image/tag.js';
import { described, nonEmptyList, optional, section, text, withDefault, word } from './fields.js';

const withoutV = z.transform((version: string) => version.replace(/^v/, ''));

const corednsVersion = z.pipe(
  text((version) => parseVersionTag(version)?.suffix === '', 'a CoreDNS version, such as 1.15.1'),
  withoutV,
);

const release = z.strictObject({
  version: described('The CoreDNS version.', corednsVersion),
  digest: optional("Its image's digest.", text(isDigest, '"sha256:" and 64 lower-case hex digits')),
  architectures: optional(
    'What that image was built for.',
    nonEmptyList(text((name) => /^[a-z0-9]+$/.test(name), 'an architecture, such as amd64 or arm64')),
  ),
});

const kubernetesRow = z.strictObject({
  version: described(
    'The first Kubernetes release that the row holds for.',
    text((version) => /^v?1\.\d{1,3}(\.\d{1,3})?$/.test(version), 'a Kubernetes version, such as 1.38.0'),
  ),
  coredns: described("kubeadm's CoreDNS from then on.", corednsVersion),
});

const advisory = z.strictObject({
  id: described("Its name, such as a CVE's id.", word),
  summary: withDefault('What goes wrong.', word, 'see the advisory'),
  introduced: withDefault('The first release with the fault.', corednsVersion, '0.0.0'),
  fixed: optional('The first release without it.', corednsVersion),
  when: withDefault(
    'What one server block must all hold, such as [acl, rewrite] or ["https:// | quic://"].',
    z.array(word),
    [],
  ),
});

export const catalogSection = section('What this release of the guard does not know yet.', {
  releases: withDefault('CoreDNS releases, and digests of their images.', z.array(release), []),
  kubernetes: withDefault("Rows for kubeadm's table.", z.array(kubernetesRow), []),
  advisories: withDefault('Security advisories.', z.array(advisory), []),
});
