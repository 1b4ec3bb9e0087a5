// Several replicas in front of one cluster, which stores what they admit.
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { COREDNS_REPOSITORY, corednsConfigMap, corefile } from '../../../scripts/lab/objects.js';
import { reviewOf } from '../../../scripts/lab/review.js';
import { Undecided } from '../../../src/admission/changes.js';
import { failurePolicyReader, RKE2_JOB_USER } from '../../../src/cluster/helm-chart.js';
import { LeaseRecord } from '../../../src/cluster/lease-record.js';
import { localRecord } from '../../../src/cluster/record.js';
import { admission, patchOf } from '../../support/admission.js';
import { deployment, dnsService, viewOf } from '../../support/engine.js';
import { fakeApi } from '../../support/fake-api.js';

const KUBERNETES = '1.34.3';
const [OLDER, NEWER, STALE] = ['1.12.1', '1.12.4', '1.11.3'].map((version) => deployment(version));
const PLAIN = corednsConfigMap();
const NEEDS_NEWER = corednsConfigMap(corefile({ kubernetes: ['startup_timeout 10s'] }));
const NOT_READY = corednsConfigMap(corefile().replace('    ready\n', ''));
const NO_SERVICES = corednsConfigMap(corefile().replace(/ {4}kubernetes[^}]*\}\n/, ''));
const TYPO = corednsConfigMap(corefile({ plugins: ['lgo'] }));
const withReason = (object) => ({
  ...object,
  metadata: { ...object.metadata, annotations: { 'coredns-guard.io/break-glass': 'outage' } },
});

function clusterOf(live, record = localRecord()) {
  const stored = new Map();
  const replicas = [];
  let version = 0;
  const publish = () => {
    for (const { cluster } of replicas) cluster.view = viewOf(KUBERNETES, [...stored.values()]);
  };
  function store(object) {
    const uid = stored.get(object.kind)?.metadata.uid ?? `uid-${version}`;
    const metadata = { ...object.metadata, uid, resourceVersion: String(++version) };
    stored.set(object.kind, { ...object, metadata });
    publish();
  }
  function drop({ kind }) {
    stored.delete(kind);
    publish();
  }
  live.forEach(store);

  function start() {
    const replica = admission({ kubernetes: KUBERNETES, live: [...stored.values()], links: { record } });
    replicas.push(replica);
    const ask = (object, request?) => replica.validate(reviewOf(object, stored.get(object.kind), request));
    return {
      ...replica,
      ask,
      /** Resolves to the denial, or to `admitted`. */
      async write(object) {
        const { allowed, status } = await ask(object);
        if (allowed) store(object);
        return status?.message ?? 'admitted';
      },
      async remove(object, request = {}) {
        await ask(object, { operation: 'DELETE', object: null, ...request });
        if (!request.dryRun) drop(object);
      },
    };
  }
  return { start, store, drop, record };
}

describe('deleting and creating again, each step through a new replica', () => {
  async function replace(live, gone, created) {
    const { start } = clusterOf(live);
    for (const object of gone) await start().remove(object);
    const answers = [];
    for (const object of created) answers.push(await start().write(object));
    return answers.join();
  }
  const ORDERS = [0, 1].flatMap((first) => [0, 1].map((second) => [first, second]));
  const ordered = (pair, flip) => (flip ? pair.toReversed() : pair);

  describe.each(ORDERS)('in the orders %i and %i', (deleting, creating) => {
    const replacePair = (live, next) => replace(live, ordered(live, deleting), ordered(next, creating));

    it.each([
      ['corefile-version', [OLDER, PLAIN], [OLDER, NEEDS_NEWER]],
      ['corefile-version', [NEWER, NEEDS_NEWER], [OLDER, NEEDS_NEWER]],
      ['corefile-version', [NEWER, PLAIN], [OLDER, NEEDS_NEWER]],
      ['probe-target', [OLDER, PLAIN], [OLDER, NOT_READY]],
      ['cluster-dns', [OLDER, PLAIN], [OLDER, NO_SERVICES]],
    ])('denies a new %s (%#)', async (rule, live, next) => {
      expect(await replacePair(live, next)).toContain(`[${rule}]`);
    });

    it.each([[[STALE, PLAIN]], [[OLDER, TYPO]], [[OLDER, NEEDS_NEWER]], [[OLDER, NO_SERVICES]]])(
      'admits what was there, faults and all (%#)',
      async (live) => {
        expect(await replacePair(live, live)).toBe('admitted,admitted');
      },
    );
  });

  it('denies a Service that comes back selecting nothing', async () => {
    const service = dnsService();
    const wrong = { ...service, spec: { ...service.spec, selector: { app: 'other' } } };
    expect(await replace([OLDER, PLAIN, service], [service], [wrong, service])).toMatch(
      /^\[dns-service\].*,admitted$/,
    );
  });

  describe('with the Service', () => {
    const SERVICE = dnsService();
    const ELSEWHERE = { ...SERVICE, spec: { ...SERVICE.spec, selector: { app: 'other' } } };
    const RELABELLED = deployment('1.12.1', ({ object }) => {
      object.spec.template.metadata.labels = { app: 'other' };
    });

    it.each([
      [[RELABELLED, SERVICE], /^admitted,\[dns-service\]/],
      [[SERVICE, RELABELLED], /^admitted,\[dns-service\]/],
      [[ELSEWHERE, RELABELLED], /^admitted,admitted$/],
      [[RELABELLED, ELSEWHERE], /^admitted,admitted$/],
    ])('judges whichever comes back second by the first (%#)', async (created, answers) => {
      expect(await replace([OLDER, PLAIN, SERVICE], [OLDER, SERVICE], created)).toMatch(answers);
    });

    it('lets the image that worked last come back while the Service is gone', async () => {
      expect(await replace([STALE, PLAIN, SERVICE], [SERVICE], [OLDER, STALE])).toBe('admitted,admitted');
    });
  });

  it('keeps the running tag, and does not take an old reason for a new one', async () => {
    const { start } = clusterOf([withReason(NEWER), PLAIN]);
    await start().remove(NEWER);
    const replica = start();
    replica.cluster.permission = 'granted';
    const [filled] = patchOf(await replica.mutate(reviewOf(deployment(COREDNS_REPOSITORY))));
    expect(filled.value).toBe(`${COREDNS_REPOSITORY}:v1.12.4`);
    expect((await replica.ask(withReason(STALE))).warnings.join()).toContain('[version-match]');
  });

  it('remembers a deletion that no review announced', async () => {
    const { start, drop } = clusterOf([STALE, PLAIN]);
    const { guard } = start();
    await guard.keepUp(1000);
    drop(STALE);
    await guard.keepUp(1000);
    expect(await start().write(STALE)).toBe('admitted');
  });

  it("does not take a review's word for what was deleted", async () => {
    const { start } = clusterOf([OLDER, PLAIN]);
    const broken = deployment('1.12.1', ({ container }) => container.args.push('-bogus'));
    await start().remove(OLDER, { oldObject: broken });
    expect(await start().write(broken)).toMatch(/\[pod-start\].*DNS is down.*coredns-guard restore/);
  });

  it('keeps the record small for a Corefile with many faults, and still lets that back', async () => {
    const plugins = Array.from({ length: 500 }, (_, at) => `bogus${at}`);
    const large = corednsConfigMap(corefile({ plugins }));
    const { start, record } = clusterOf([OLDER, large]);
    await start().remove(large);
    expect(JSON.stringify(record.current).length).toBeLessThan(2000);
    expect(await start().write(large)).toBe('admitted');
  });
});

describe('two halves at the same moment', () => {
  it.each([1, 2])('do not both get in through %i replicas', async (count) => {
    const { start } = clusterOf([NEWER, PLAIN]);
    const replicas = Array.from({ length: count }, start);
    const answers = await Promise.all([replicas[0].write(OLDER), replicas.at(-1).write(NEEDS_NEWER)]);
    expect(answers).toEqual(['admitted', expect.stringContaining('[corefile-version]')]);
  });

  it('judges the second as if alone once the first has lapsed', async () => {
    const replica = clusterOf([NEWER, PLAIN]).start();
    expect((await replica.ask(OLDER)).allowed).toBe(true);
    expect(await replica.write(NEEDS_NEWER)).toBe('admitted');
  });

  it('reserves nothing for a dry run, a re-sync, a denial or a CREATE of what exists', async () => {
    const { start, record } = clusterOf([NEWER, PLAIN]);
    const [{ ask, validate, remove }, untouched] = [start(), record.current];
    await ask(OLDER, { dryRun: true });
    await remove(PLAIN, { dryRun: true });
    await ask(NEWER);
    await ask(STALE);
    await validate(reviewOf(OLDER));
    expect(record.current).toBe(untouched);
  });

  it('makes no repair wait', async () => {
    const { start, store } = clusterOf([NEWER, PLAIN]);
    const replica = start();
    await replica.guard.keepUp(1000);
    store(TYPO);
    await replica.ask(OLDER);
    replica.cluster.reads.length = 0;
    expect([await replica.write(PLAIN), replica.cluster.reads.length]).toEqual(['admitted', 1]);
  });

  it('do not both get in because one of them worked once and the other is new', async () => {
    const { start } = clusterOf([OLDER, PLAIN]);
    await start().write(NEWER);
    await start().remove(PLAIN);
    const answers = await Promise.all([start().write(NEEDS_NEWER), start().write(OLDER)]);
    expect(answers.filter((answer) => answer === 'admitted')).toHaveLength(1);
  });

  it('are put in order within the process where the Lease is forbidden, which is said once', async () => {
    const warnings = [];
    const api = { request: async () => ({ ok: false, status: 403, reason: 'forbidden' }) };
    const record = new LeaseRecord(api, { namespace: 'a', name: 'b' }, (line) => warnings.push(line));
    const { write } = clusterOf([NEWER, PLAIN], record).start();
    const answers = await Promise.all([write(OLDER), write(NEEDS_NEWER)]);
    expect(answers).toEqual(['admitted', expect.stringContaining('[corefile-version]')]);
    expect(await write(NEWER)).toBe('admitted');
    expect(warnings).toEqual([expect.stringContaining('cannot write the Lease a/b')]);
  });
});

describe('a write that is admitted and never stored', () => {
  const LOGGING = corednsConfigMap(corefile({ plugins: ['log'] }));
  const QUICK = { readMs: 100 };

  it.each([
    ['one object', [LOGGING]],
    ['two objects in turn', [LOGGING, dnsService()]],
  ])('fails no other write, though it is renewed for %s before every read', async (_, retried) => {
    const { start } = clusterOf([OLDER, PLAIN]);
    const [{ validate, cluster }, other] = [start(), start()];
    const { readFresh } = cluster;
    cluster.readFresh = async (read) => {
      const object = retried[cluster.reads.length % retried.length];
      await other.validate(reviewOf(object, object === LOGGING ? PLAIN : undefined), QUICK);
      return readFresh(read);
    };
    expect(await validate(reviewOf(NEWER, OLDER), QUICK)).toMatchObject({ allowed: true });
    expect(await validate(reviewOf(STALE, OLDER), QUICK)).toMatchObject({ allowed: false });
  });

  it('holds up nobody if its caller lacks the proof that the API server gives', async () => {
    const { start, record } = clusterOf([OLDER, PLAIN]);
    const [{ validate }, untouched] = [start(), record.current];
    for (const request of [{}, { operation: 'DELETE', object: null }])
      await validate(reviewOf(LOGGING, PLAIN, request), { caller: 'without-proof' });
    expect(record.current).toBe(untouched);
  });

  it('is not waited for once the caller has gone', async () => {
    const { ask, validate } = clusterOf([OLDER, PLAIN]).start();
    await ask(LOGGING);
    await expect(validate(reviewOf(NEWER, OLDER), { signal: AbortSignal.abort('gone') })).rejects.toBe(
      'gone',
    );
  });

  it('is forgotten, as is such a deletion, once a live read shows that it never happened', async () => {
    const { start, record } = clusterOf([OLDER, PLAIN]);
    const { ask, guard, cluster } = start();
    await ask(LOGGING);
    await ask(OLDER, { operation: 'DELETE', object: null });
    const remembered = record.current;
    expect(remembered).toMatchObject({ reservation: { object: { kind: 'ConfigMap' } }, deleted: [{}] });
    await guard.keepUp(1000);

    vi.setSystemTime(Date.now() + 60_000);
    onTestFinished(() => vi.useRealTimers());
    cluster.failure = 'no answer';
    await guard.keepUp(1000);
    expect(record.current).toBe(remembered);
    cluster.failure = undefined;
    await guard.keepUp(1000);
    await guard.saveHistory(1000);
    expect(record.current).toEqual({ working: [expect.anything()], deleted: [] });
  });
});

it.each([
  ['coredns-guard-restore', true, true],
  ['coredns-guard-restore', false, false],
  ['kubectl', true, false],
])('a fatal half by %s, kept: %s, gets in at once: %s', async (fieldManager, isKept, allowed) => {
  const record = localRecord();
  const [untouched, links] = [record.current, { record, keptStates: { isKept: async () => isKept } }];
  const { validate } = admission({ kubernetes: KUBERNETES, live: [OLDER, PLAIN], links });
  const response = await validate(reviewOf(NEEDS_NEWER, PLAIN, { options: { fieldManager } }));
  expect([response.allowed, record.current]).toEqual([allowed, untouched]);
  expect(JSON.stringify(response)).toContain('[corefile-version]');
});

it('lets the image that worked come back while DNS is broken, though the policy refuses it', async () => {
  const { start, store } = clusterOf([STALE, PLAIN]);
  const replica = start();
  expect(await replica.write(OLDER)).toBe('admitted');
  expect(await replica.write(STALE)).toContain('[version-match]');
  store(deployment('1.12.1', ({ container }) => container.args.push('-bogus')));
  expect(await start().write(STALE)).toBe('admitted');
});

describe('an image change', () => {
  it('takes one read that trusts the version, if it is accepted', async () => {
    const { write, cluster } = clusterOf([OLDER, PLAIN]).start();
    expect(await write(NEWER)).toBe('admitted');
    expect(cluster.reads).toMatchObject([{ trustsVersion: true, replicaSetsIn: [] }]);
  });

  it('is not denied by a version that the cluster has just left', async () => {
    const { write, cluster } = clusterOf([OLDER, PLAIN]).start();
    const upgraded = viewOf('1.35.0', [OLDER, PLAIN]);
    cluster.readFresh = async ({ trustsVersion }) => ({ view: trustsVersion ? cluster.view : upgraded });
    expect(await write(deployment('1.13.1'))).toBe('admitted');
  });
});

describe('while the cluster cannot be read', () => {
  /** The replica starts after the last change, so it knows the earlier state from the record alone. */
  async function stale() {
    const { start } = clusterOf([OLDER, PLAIN]);
    await start().write(NEWER);
    const replica = start();
    replica.cluster.failure = 'no answer';
    return replica;
  }
  const edited = (edit) => deployment('1.12.4', edit);

  it.each([
    ['version-match', deployment('1.9.3')],
    ['corefile-syntax', TYPO],
    ['cluster-dns', NO_SERVICES],
  ])('denies by %s what is bad by itself', async (rule, object) => {
    expect(await (await stale()).write(object)).toContain(`[${rule}]`);
  });

  it.each([deployment('1.12.2'), NEEDS_NEWER, NOT_READY])(
    'gives no verdict on what depends on its counterpart (%#)',
    async (object) => {
      await expect((await stale()).write(object)).rejects.toThrow(Undecided);
    },
  );

  it.each([
    ['a return to what worked', OLDER],
    ['more memory', edited(({ container }) => (container.resources = { limits: { memory: '1Gi' } }))],
    ['scaling to zero', edited(({ object }) => (object.spec.replicas = 0))],
  ])('admits %s, with a warning', async (_, object) => {
    const { ask } = await stale();
    const { allowed, warnings } = await ask(object);
    expect([allowed, warnings.join()]).toEqual([true, expect.stringContaining('no answer')]);
  });

  /** A replica that cannot read a cluster that began as OLDER with PLAIN, and then took these writes. */
  async function staleAfter(...writes) {
    const { start } = clusterOf([OLDER, PLAIN]);
    for (const object of writes) expect(await start().write(object)).toBe('admitted');
    const replica = start();
    replica.cluster.failure = 'no answer';
    return replica;
  }

  it('admits no return that is fatal beside what the counterpart has become', async () => {
    const { write } = await staleAfter(NEWER, NEEDS_NEWER);
    await expect(write(OLDER)).rejects.toThrow(Undecided);
    expect(await write(PLAIN)).toBe('admitted');
  });

  it('admits only one of two returns that are fatal together', async () => {
    const { ask } = await staleAfter(NEWER, NEEDS_NEWER, PLAIN);
    expect((await ask(NEEDS_NEWER)).allowed).toBe(true);
    await expect(ask(OLDER)).rejects.toThrow(Undecided);
  });

  it('admits the return of either half when both have changed harmlessly', async () => {
    const { ask } = await staleAfter(corednsConfigMap(corefile({ plugins: ['log'] })), NEWER);
    for (const object of [PLAIN, OLDER]) expect((await ask(object)).allowed).toBe(true);
  });

  describe('since just after it admitted a write', () => {
    /** Takes these writes, and never sees the last of them stored. */
    async function cutOffAfter(...writes) {
      const replica = clusterOf([OLDER, PLAIN]).start();
      let view;
      for (const object of writes) {
        ({ view } = replica.cluster);
        expect(await replica.write(object)).toBe('admitted');
      }
      Object.assign(replica.cluster, { view, failure: 'no answer' });
      return replica;
    }

    it.each([[[NEWER]], [[NEWER, NEEDS_NEWER]]])('lets that object come back (%#)', async (writes) => {
      const { ask } = await cutOffAfter(...writes);
      const object = writes.at(-1);
      await ask(object, { operation: 'DELETE', object: null });
      expect((await ask(object, { operation: 'CREATE', oldObject: null })).allowed).toBe(true);
    });

    it('gives no verdict on another form of that object', async () => {
      const { ask } = await cutOffAfter(NEWER);
      await expect(ask(deployment('1.12.2'))).rejects.toThrow(Undecided);
    });

    it('admits no earlier state of the counterpart, which may not fit that write', async () => {
      const { ask } = await cutOffAfter(NEWER, NEEDS_NEWER);
      await expect(ask(OLDER)).rejects.toThrow(Undecided);
    });
  });

  it('admits a re-sync and a deletion', async () => {
    const { ask } = await stale();
    for (const request of [{}, { operation: 'DELETE', object: null }])
      expect((await ask(NEWER, request)).allowed).toBe(true);
  });

  it('does not take a failed list of ReplicaSets for "no rollback"', async () => {
    const { ask, cluster } = clusterOf([
      { ...NEWER, status: { replicas: 3, updatedReplicas: 1 } },
      PLAIN,
    ]).start();
    expect((await ask(STALE)).allowed).toBe(false);
    cluster.unanswered = 'too many requests';
    expect((await ask(STALE)).allowed).toBe(true);
  });
});

describe("RKE2's Helm job", () => {
  const path = (resource) => `/apis/helm.cattle.io/v1/namespaces/kube-system/${resource}/rke2-coredns`;
  const says = (failurePolicy?) => ({ spec: { failurePolicy } });
  const byJob = (object) => reviewOf(object, OLDER, { userInfo: { username: RKE2_JOB_USER } });

  it.each([
    [says(), 404, true],
    [says('retry'), 404, false],
    [says('retry'), says(), false],
    [says(), says('abort'), false],
    [says('retry'), says('reinstall'), true],
    [says('retry'), 403, true],
    [500, 404, true],
  ])('with the HelmChart %j and the config %j, admits a wrong image: %s', async (chart, config, allowed) => {
    const api = fakeApi({ [path('helmcharts')]: chart, [path('helmchartconfigs')]: config });
    const links = { readFailurePolicy: failurePolicyReader(api) };
    const response = await admission({ kubernetes: KUBERNETES, links }).validate(byJob(STALE));
    expect(response.allowed).toBe(allowed);
    if (allowed) expect(response.warnings.join()).toMatch(/failurePolicy: abort.*\[version-match\]/);
  });

  it('gets no error while the cluster cannot be read', async () => {
    const { validate, cluster } = admission({ kubernetes: KUBERNETES });
    cluster.failure = 'no answer';
    expect((await validate(byJob(NEWER))).allowed).toBe(true);
  });
});
