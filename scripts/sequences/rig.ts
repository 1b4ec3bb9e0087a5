// One API server with two replicas of the guard behind fail-closed webhooks. The writer's name picks the replica.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { WEBHOOK_RULES } from '../chart/webhook-rules.js';
import { ControlPlane } from '../lab/control-plane.js';
import { writeKubeconfig } from '../lab/kubeconfig.js';
import { corednsRbac, grant } from '../lab/objects.js';
import { waitFor } from '../lab/wait.js';
import { WEBHOOK_TIMEOUT_SECONDS } from '../lab/webhooks.js';
import { type Call, Client, pathOf, type Reply, VETOED, writeCall } from './client.js';
import { FaultyApi } from './faulty-api.js';
import type { ReplicaIndex } from './generate.js';
import { agreeOn, type Kind, KINDS, KUBERNETES, type Setup, STOCK } from './pool.js';
import { Replica } from './replica.js';

// The guard waits for a failing API server for part of this time, which is most of what a fault costs.
const TIMEOUT_IN_FAULT_SECONDS = 2;

const ROUTES = ([0, 1] as const).flatMap((via) =>
  [WEBHOOK_TIMEOUT_SECONDS, TIMEOUT_IN_FAULT_SECONDS].map((timeoutSeconds) => ({ via, timeoutSeconds })),
);
const writerOf = ({ via, timeoutSeconds }: (typeof ROUTES)[number]) => `writer-${via}-${timeoutSeconds}s`;
const RETRY_MS = 300;
const WRITERS = 'writers';
const EVERYTHING = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];

// Its Service does not exist. Validating webhooks run side by side, so the guard still admits the write.
const VETO = {
  name: 'veto.lab.coredns-guard.io',
  clientConfig: { service: { namespace: 'kube-system', name: 'no-such-service' } },
  objectSelector: { matchLabels: VETOED },
  rules: Object.values(WEBHOOK_RULES.validate),
  admissionReviewVersions: ['v1'],
  sideEffects: 'None',
  failurePolicy: 'Fail',
};

export const otherThan = (via: ReplicaIndex): ReplicaIndex => (via === 0 ? 1 : 0);

export class Rig {
  readonly api: FaultyApi;
  readonly client: Client;
  /** The objects that exist, as the API server returned them. */
  readonly stored = new Map<Kind, unknown>();
  /** The form that each object has, or had when it was deleted. */
  setup = STOCK;
  readonly plane: ControlPlane;
  readonly replicas: Replica[] = [];

  private constructor(plane: ControlPlane) {
    this.plane = plane;
    this.api = new FaultyApi(plane);
    this.client = new Client(plane);
  }

  /** Takes the path of the built guard. */
  static async start(program: string): Promise<Rig> {
    const writers = Object.fromEntries(ROUTES.map((route) => [writerOf(route), [WRITERS]]));
    const users = { ...writers, guard: ['system:masters'] };
    const rig = new Rig(await ControlPlane.start({ version: KUBERNETES, users }));
    try {
      await rig.#install(program);
      return rig;
    } catch (error) {
      await rig.stop();
      throw error;
    }
  }

  /** Like a Service, it passes over a replica that is not ready. */
  async send(call: Call, wanted: ReplicaIndex): Promise<Reply> {
    const via = (await this.replicas[wanted]?.takesTraffic()) ? wanted : otherThan(wanted);
    const timeoutSeconds = this.api.fault === undefined ? WEBHOOK_TIMEOUT_SECONDS : TIMEOUT_IN_FAULT_SECONDS;
    return this.client.send(call, writerOf({ via, timeoutSeconds }));
  }

  /** Makes a write that is never stored, again and again until the returned function is called. */
  keepRetrying(call: () => Call, via: ReplicaIndex): () => Promise<void> {
    const stop = new AbortController();
    const retrying = (async () => {
      for (let next = via; !stop.signal.aborted; next = otherThan(next)) {
        // A replica may be restarting, and the object may be gone.
        await this.send(call(), next).catch(() => undefined);
        await sleep(RETRY_MS, undefined, stop).catch(() => undefined);
      }
    })();
    return () => {
      stop.abort();
      return retrying;
    };
  }

  async restart(via: ReplicaIndex): Promise<void> {
    await this.replicas[via]?.start(this.api.fault === undefined ? '/readyz' : '/healthz');
  }

  /** Puts a setup in place behind the guard's back. */
  async reset(setup: Setup): Promise<void> {
    const stale = KINDS.filter((kind) => !this.stored.has(kind) || !agreeOn(kind, setup, this.setup));
    await Promise.all(
      stale.map(async (kind) => {
        const { object } = await this.client.send(writeCall(kind, setup, { exists: this.stored.has(kind) }));
        this.stored.set(kind, object);
      }),
    );
    this.setup = setup;
  }

  /** Ends a fault, and waits until both replicas judge a harmless change again without saying that they are blind. */
  async recover(): Promise<void> {
    this.api.fault = undefined;
    await this.reset(STOCK);
    await this.#untilBothReply(
      { ...STOCK, edit: 'hosts' },
      ({ result, warnings }) => result === 'admitted' && warnings.length === 0,
    );
  }

  async stop(): Promise<void> {
    await Promise.all(this.replicas.map((replica) => replica.stop()));
    this.api.proxy.stop();
    this.client.stop();
    await this.plane.stop();
  }

  async #untilBothReply(setup: Setup, isExpected: (reply: Reply) => boolean): Promise<void> {
    const call = {
      ...writeCall('ConfigMap', setup, { exists: true }),
      path: `${pathOf('ConfigMap')}?dryRun=All`,
    };
    for (const via of [0, 1] as const) {
      await waitFor(
        `replica ${via} to judge a dry run`,
        async () => (await this.replicas[via]?.takesTraffic()) && isExpected(await this.send(call, via)),
      );
    }
  }

  async #install(program: string): Promise<void> {
    const plane = this.plane;
    const roles = [...corednsRbac(), ...grant(WRITERS, { kind: 'Group', name: WRITERS }, EVERYTHING)];
    await Promise.all([
      plane.mustKubectl(['create', '--validate=false', '-f', '-'], { input: roles }),
      this.reset(STOCK),
    ]);
    const connection = {
      server: await this.api.proxy.listen(),
      caFile: plane.caFile,
      user: { token: plane.tokenOf('guard') },
    };
    const kubeconfig = writeKubeconfig(plane.file('proxy.kubeconfig'), connection);
    this.replicas.push(
      await Replica.of(plane, program, kubeconfig),
      await Replica.of(plane, program, kubeconfig),
    );
    await Promise.all([this.restart(0), this.restart(1)]);
    await this.#register('mutate', 'mutatingwebhookconfigurations');
    await this.#register('validate', 'validatingwebhookconfigurations');
    await this.#untilBothReply({ ...STOCK, edit: 'typo' }, ({ result }) => result === 'denied');
  }

  async #register(verb: keyof typeof WEBHOOK_RULES, resource: string): Promise<void> {
    const caBundle = readFileSync(this.plane.caFile, 'base64');
    const webhooks = ROUTES.map((route) => ({
      name: `${writerOf(route)}.coredns-guard.io`,
      clientConfig: { url: `${this.replicas[route.via]?.url ?? ''}/${verb}`, caBundle },
      matchConditions: [{ name: 'writer', expression: `request.userInfo.username == "${writerOf(route)}"` }],
      rules: Object.values(WEBHOOK_RULES[verb]),
      timeoutSeconds: route.timeoutSeconds,
      admissionReviewVersions: ['v1'],
      sideEffects: 'NoneOnDryRun',
      failurePolicy: 'Fail',
    }));
    const body = {
      metadata: { name: 'coredns-guard' },
      webhooks: [...webhooks, ...(verb === 'validate' ? [VETO] : [])],
    };
    await this.client.send({
      method: 'POST',
      path: `/apis/admissionregistration.k8s.io/v1/${resource}`,
      body,
    });
  }
}
