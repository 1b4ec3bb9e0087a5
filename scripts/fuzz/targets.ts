// What is fuzzed, and what must hold for every input.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import type { Call } from '../../src/admission/call.js';
import { Guard } from '../../src/admission/guard.js';
import { respond } from '../../src/admission/response.js';
import { decodeReview, MalformedReview } from '../../src/admission/review.js';
import { COREDNS_RELEASES } from '../../src/catalog/coredns-releases.js';
import { offlineReader } from '../../src/cluster/reader.js';
import { PLUGINS } from '../../src/corefile/plugins/index.js';
import { isAllowed, parseAllowEntry } from '../../src/image/allowlist.js';
import { findUnpublished } from '../../src/image/publication.js';
import { canonicalReference, referenceOf } from '../../src/image/reference.js';
import { ObjectStore } from '../../src/kube/store.js';
import { settingsSchema } from '../../src/policy/policy-file.js';
import corpus from '../../test/fixtures/corefiles-1.8.4.json' with { type: 'json' };
import {
  COREDNS_REPOSITORY,
  corednsConfigMap,
  corednsDeployment,
  corefile,
  kubeadmConfigMap,
} from '../lab/objects.js';
import { reviewOf } from '../lab/review.js';
import { mutatedJson, mutatedText } from './mutate.js';

export interface Target {
  readonly inputs: fc.Arbitrary<string>;
  readonly check: (input: string) => Promise<void>;
}

const DIGEST = `sha256:${'ab'.repeat(32)}`;
const PRINTABLE_LINE = /^[^\p{Cc}\p{Cf}\p{Cs}]{0,4096}$/u;
const cluster = offlineReader({
  kubernetes: { minor: 32, patch: 3, text: 'v1.32.3' },
  objects: new ObjectStore(),
});

const CALL: Call = {
  caller: 'api-server',
  readMs: 1000,
  holdsBreakGlass: false,
  signal: new AbortController().signal,
};

function answerer(policy: object): (body: unknown) => Promise<void> {
  const settings = settingsSchema.parse(policy);
  const guard = new Guard(settings, cluster);
  return async (body) => {
    const review = decodeReview(body);
    for (const webhook of ['mutate', 'validate'] as const) {
      const { status, warnings = [] } = respond(
        review,
        await guard[webhook](review, CALL),
        settings,
      ).response;
      for (const line of [status?.message ?? '', ...warnings]) assert.match(line, PRINTABLE_LINE);
      assert.doesNotMatch(status?.message ?? '', /immutable/i);
    }
  };
}

const answer = answerer({
  images: { allow: ['registry.k8s.io'] },
  controlPlanes: { kamaji: true, clusterApi: true },
});
const answerByRelease = COREDNS_RELEASES.map((pin) => answerer({ version: { pin } }));

const images = mutatedText(
  [
    COREDNS_REPOSITORY,
    `coredns/coredns:1.11.3@${DIGEST}`,
    '[2001:db8::1]:5000/eks/coredns:v1.11.4-eksbuild.2',
    'localhost/a__b',
    '',
  ],
  ['/', ':', '@', '.', '-', '_', 'v', '0', '9', 'A', 'a', DIGEST, 'docker.io/', 'library/', 'immutable'],
);

async function checkImage(text: string): Promise<void> {
  const reference = referenceOf(text);
  const entry = parseAllowEntry(text);
  if (reference) {
    const canonical = referenceOf(canonicalReference(reference));
    // The registry that it gains may take a name past the limit on length.
    if (canonical) assert.equal(canonicalReference(canonical), canonicalReference(reference));
    findUnpublished(reference);
    if (entry.ok && entry.entry.kind === 'image') assert.ok(isAllowed([entry.entry], reference));
  }
  await answer(reviewOf(corednsDeployment(text)));
}

const corefiles = mutatedText(
  corpus.map((each) => each.corefile),
  [
    ...[...PLUGINS].flatMap(([name, { options = {} }]) => [
      `\n${name} `,
      ...Object.keys(options).map((option) => `\n${option} `),
    ]),
    ...[
      ' { ',
      ' } ',
      '{\n',
      '\n}\n',
      '"',
      '\\',
      '#',
      '\r',
      '\n',
      ' ',
      ',',
      '(',
      ')',
      '[',
      '*',
      '{{',
      '}}',
      '{$A}',
      '{%A%}',
      '(s)',
    ],
    ...[
      '\nimport s\n',
      '\nimport Corefile\n',
      '\nimport *\n',
      '127.0.0.1',
      '::1',
      '10.0.0.0/9',
      '-1',
      '5s',
      ':53',
      'tls://',
      'regex ',
    ],
  ],
);

async function checkCorefile(text: string): Promise<void> {
  await answerByRelease[text.length % answerByRelease.length]?.(
    reviewOf(corednsConfigMap(text), corednsConfigMap(text.slice(0, -9))),
  );
}

const controlPlane = (apiVersion: string, kind: string, spec: object) => ({
  apiVersion,
  kind,
  metadata: { name: 'a', namespace: 'b', annotations: {} },
  spec,
});
const dns = { imageRepository: 'registry.k8s.io', imageTag: '' };
const pod = corednsDeployment(COREDNS_REPOSITORY, {
  initImage: 'busybox',
  imagePullPolicy: 'Always',
  annotations: {},
});
const tenant = controlPlane('kamaji.clastix.io/v1alpha1', 'TenantControlPlane', {
  kubernetes: { version: 'v1.32.3' },
  addons: { coreDNS: dns },
});
const kubeadm = controlPlane('controlplane.cluster.x-k8s.io/v1beta2', 'KubeadmControlPlane', {
  version: 'v1.33.4',
  kubeadmConfigSpec: { clusterConfiguration: { dns } },
});

const reviews = mutatedJson(
  [
    reviewOf(pod, corednsDeployment(`${COREDNS_REPOSITORY}:v1.11.3`)),
    reviewOf(corednsConfigMap(), corednsConfigMap(corefile({ plugins: ['log'] }))),
    reviewOf(kubeadmConfigMap({ dns }), kubeadmConfigMap({})),
    reviewOf(tenant),
    reviewOf(kubeadm, controlPlane(kubeadm.apiVersion, kubeadm.kind, {})),
  ],
  fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    images,
    fc.constantFrom(undefined, null, [], {}, 'DELETE', '__proto__', '/', '..', '$(A)', -1),
  ),
);

async function checkReview(text: string): Promise<void> {
  await answer(JSON.parse(text)).catch((error: unknown) => {
    if (!(error instanceof MalformedReview)) throw error;
  });
}

export const TARGETS: Readonly<Record<string, Target>> = {
  image: { inputs: images, check: checkImage },
  corefile: { inputs: corefiles, check: checkCorefile },
  review: { inputs: reviews, check: checkReview },
};
