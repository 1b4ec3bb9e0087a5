import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod/mini';
import type { ClusterView, Write } from '../kube/change.js';
import { decodeObject, groupOf, idInGroup } from '../kube/decode.js';
import { isRecord, valueAt } from '../kube/fields.js';
import { kindOfResource, type KubeObject } from '../kube/kinds/index.js';
import type { ObjectId } from '../kube/types.js';
import type { User } from '../kube/user.js';
import { describeType, describeValue, dottedPath } from '../text/schema-wording.js';
import { listOf } from '../text/sentences.js';

// Only the envelope is checked here: a schema that strips or coerces would alter the object being judged.
// It is compiled, since a re-sync costs little else.
const text = z.nullish(z.string());
const reviewSchema = z.compile(
  z.object({
    apiVersion: z.enum(['admission.k8s.io/v1', 'admission.k8s.io/v1beta1']),
    kind: z.enum(['AdmissionReview']),
    request: z.object({
      uid: z.string(),
      operation: z.enum(['CREATE', 'UPDATE', 'DELETE', 'CONNECT']),
      kind: z.nullish(z.object({ group: text, version: text, kind: z.string() })),
      resource: z.nullish(z.object({ group: text, version: text, resource: text })),
      subResource: text,
      namespace: text,
      name: text,
      dryRun: z.nullish(z.boolean()),
      userInfo: z.nullish(
        z.object({
          username: text,
          uid: text,
          groups: z.nullish(z.array(z.string())),
          extra: z.optional(z.unknown()),
        }),
      ),
      options: z.optional(z.unknown()),
      object: z.optional(z.unknown()),
      oldObject: z.optional(z.unknown()),
    }),
  }),
);

type Envelope = z.output<typeof reviewSchema>;

export interface Review {
  readonly apiVersion: string;
  readonly uid: string;
  readonly operation: Envelope['request']['operation'];
  readonly id: ObjectId;
  readonly group: string;
  readonly version: string;
  /** Such as `scale` or `status`. For `scale`, `id` names the object that is scaled. */
  readonly subResource: string | undefined;
  readonly dryRun: boolean;
  readonly user: User;
  /** Empty unless the writer names one. */
  readonly fieldManager: string;
  readonly object: unknown;
  readonly oldObject: unknown;
}

/** A request that no API server would send. It is answered with HTTP 400. */
export class MalformedReview extends Error {}

function explain(issue: z.core.$ZodIssue): string {
  const subject = dottedPath(issue.path) || 'the body';
  let expected = 'valid';
  if (issue.code === 'invalid_type')
    expected = issue.expected === 'object' ? 'a JSON object' : describeType(issue.expected);
  if (issue.code === 'invalid_value') expected = listOf(issue.values.map(String), 'or');
  return `${subject} must be ${expected}, but is ${describeValue(issue.input)}`;
}

function textAt(object: unknown, ...path: string[]): string {
  const value = valueAt(object, path);
  return typeof value === 'string' ? value : '';
}

const given = (value: string | null | undefined): string | undefined =>
  value === '' ? undefined : (value ?? undefined);

/** A request to `/scale` has the kind Scale. Only its resource says what is scaled. */
function kindOf({ kind, resource, subResource }: Envelope['request']): Envelope['request']['kind'] {
  if (subResource !== 'scale' || !resource) return kind;
  const parent = kindOfResource(resource.group ?? '', resource.resource ?? '');
  return parent === undefined ? kind : { ...resource, kind: parent };
}

function identify(request: Envelope['request'], subject: unknown) {
  const { namespace, name } = request;
  const kind = kindOf(request);
  const apiVersion = textAt(subject, 'apiVersion');
  const group = kind?.group ?? groupOf(apiVersion);
  return {
    id: idInGroup(group, {
      kind: kind?.kind ?? textAt(subject, 'kind'),
      namespace: given(namespace) ?? textAt(subject, 'metadata', 'namespace'),
      name: given(name) ?? textAt(subject, 'metadata', 'name'),
    }),
    group,
    version: kind?.version ?? apiVersion.slice(apiVersion.indexOf('/') + 1),
  };
}

function userOf({ userInfo }: Envelope['request']): User {
  const { username, groups, uid, extra } = userInfo ?? {};
  return { name: username ?? '', groups: groups ?? [], uid: given(uid), extra };
}

export function decodeReview(body: unknown): Review {
  const result = reviewSchema.safeParse(body);
  if (!result.success) {
    const issues = reviewSchema.safeParse(body, { reportInput: true }).error?.issues ?? [];
    throw new MalformedReview(issues.slice(0, 3).map(explain).join('; '));
  }
  const { apiVersion, request } = result.data;
  const { uid, operation, object, oldObject } = request;
  if (uid === '') throw new MalformedReview('request.uid must not be empty');
  if ((operation === 'CREATE' || operation === 'UPDATE') && !isRecord(object)) {
    throw new MalformedReview(
      `request.object must be a JSON object on ${operation}, but is ${describeValue(object)}`,
    );
  }
  const { id, group, version } = identify(request, object ?? oldObject);
  return {
    apiVersion,
    uid,
    operation,
    id,
    group,
    version,
    subResource: given(request.subResource),
    dryRun: request.dryRun === true,
    user: userOf(request),
    fieldManager: textAt(request.options, 'fieldManager'),
    object,
    oldObject: oldObject ?? undefined,
  };
}

function decode(review: Review, field: 'object' | 'oldObject'): KubeObject {
  const decoded = decodeObject(review[field], review.id);
  if (!decoded.ok) throw new MalformedReview(`in request.${field}, ${decoded.fault}`);
  return decoded.object;
}

export const oldObjectOf = (review: Review): KubeObject | undefined =>
  review.oldObject === undefined ? undefined : decode(review, 'oldObject');

/** The cache's own copy of an old ConfigMap has its Corefile analysed already. */
export function writeOf(review: Review, { objects }: ClusterView): Write {
  const sent = oldObjectOf(review);
  const cached = sent?.kind === 'ConfigMap' ? objects.find(sent) : undefined;
  const old = cached && isDeepStrictEqual(cached, sent) ? cached : sent;
  return { object: decode(review, 'object'), old, origin: 'api', user: review.user.name };
}
