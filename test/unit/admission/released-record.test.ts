// Release 0.2.0 wrote this record. It saw one Deployment work, a crashing one deleted, and a Corefile admitted.
import { expect, it, onTestFinished, vi } from 'vitest';
import { reviewOf } from '../../../scripts/lab/review.js';
import { LeaseRecord } from '../../../src/cluster/lease-record.js';
import released from '../../fixtures/release-2/record.json' with { type: 'json' };
import { admission } from '../../support/admission.js';
import { fakeApi } from '../../support/fake-api.js';

const { record: written, worked, deleted, stored, reserved } = released;

async function upgraded(live) {
  vi.setSystemTime(written.reservation.until + 1000);
  onTestFinished(() => vi.useRealTimers());
  const metadata = {
    resourceVersion: '1',
    annotations: { 'coredns-guard.io/record': JSON.stringify(written) },
  };
  const api = fakeApi({ '/apis/coordination.k8s.io/v1/namespaces/guard/leases/record': { metadata } });
  const record = new LeaseRecord(api, { namespace: 'guard', name: 'record' }, () => undefined);
  await record.refresh(1000);
  return { record, ...admission({ kubernetes: '1.34.3', live, links: { record } }) };
}

it('opens whole', async () => {
  expect((await upgraded([stored])).record.current).toEqual(written);
});

it('lets the deleted object come back with the fault that it had', async () => {
  const { allowed, warnings } = await (await upgraded([stored])).validate(reviewOf(deleted));
  expect([allowed, warnings.join()]).toEqual([true, expect.stringContaining('[pod-start]')]);
});

it('knows the state that worked', async () => {
  const { allowed, warnings } = await (await upgraded([stored, deleted])).validate(reviewOf(worked, deleted));
  expect([allowed, warnings.join()]).toEqual([true, expect.stringContaining('[version-match]')]);
});

it('knows the reserved write while the cluster cannot be read', async () => {
  const { validate, cluster } = await upgraded([stored, worked]);
  cluster.failure = 'no answer';
  expect((await validate(reviewOf(reserved, stored))).allowed).toBe(true);
});
