import { type Logger, pino } from 'pino';
import type { GuardLinks } from '../../admission/guard.js';
import { ReportPublisher } from '../../audit/report-publisher.js';
import { DNS_NAMESPACE } from '../../catalog/distributions.js';
import type { KubeApi } from '../../cluster/api.js';
import { failurePolicyReader } from '../../cluster/helm-chart.js';
import { type GuardLocation, KeptStates } from '../../cluster/kept-states.js';
import { LeaseRecord } from '../../cluster/lease-record.js';
import { SURROUNDINGS_GROUPS, type SurroundingsGroup } from '../../kube/kinds/kind.js';
import { type ClusterWatch, liveWatch, offlineWatch } from '../../server/cluster-watch.js';
import type { EnforcerParts } from '../../server/enforcer.js';
import { EngineThread } from '../../server/engine-thread.js';
import { StartupError } from '../../server/listen.js';
import { publishReports } from '../../server/publish-reports.js';
import type { Registration } from '../../server/registration.js';
import { runServer } from '../../server/run.js';
import type { Settings } from '../../settings/schema.js';
import { serverEngine } from '../../server/server-engine.js';
import { InputError } from '../../text/errors.js';
import { openCertificateSource } from '../../tls/open-source.js';
import type { CertificateOrigin } from '../../tls/source.js';
import { type ClusterSource, offlineView, openCluster } from '../environment.js';
import { EXIT, type ExitStatus } from '../exit.js';
import { openPolicy, type PolicyOptions } from './policy.js';

export interface ServeOptions extends PolicyOptions {
  readonly host?: string;
  readonly port: number;
  readonly opsPort: number;
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  readonly certDir: string;
  readonly caSecret?: string;
  readonly service?: string;
  readonly webhookConfiguration?: string;
  readonly auditInterval: number;
  readonly dnsQuery?: boolean;
  readonly report?: string;
  readonly skipSurroundings?: readonly SurroundingsGroup[];
  readonly shutdownDelay: number;
  readonly logLevel: string;
}

function secretOrigin(
  secret: string,
  { namespace, service, webhookConfiguration }: ServeOptions,
): CertificateOrigin {
  if (namespace === undefined || service === undefined || webhookConfiguration === undefined) {
    throw new InputError('--ca-secret needs --namespace, --service and --webhook-configuration as well.');
  }
  return { kind: 'secret', secret, namespace, service, webhookConfiguration };
}

function certificateOrigin(options: ServeOptions): CertificateOrigin {
  const { tlsCert, tlsKey, caSecret, certDir } = options;
  if (tlsCert === undefined && tlsKey === undefined) {
    return caSecret === undefined ? { kind: 'local', directory: certDir } : secretOrigin(caSecret, options);
  }
  if (caSecret !== undefined)
    throw new InputError('--ca-secret and --tls-cert are two sources of a certificate. Give one.');
  if (tlsCert === undefined || tlsKey === undefined)
    throw new InputError('--tls-cert and --tls-key go together. Give both.');
  return { kind: 'files', certFile: tlsCert, keyFile: tlsKey };
}

const locationOf = ({ namespace, service }: ServeOptions, { targets }: Settings): GuardLocation => ({
  namespace: namespace ?? targets?.[0]?.namespace ?? DNS_NAMESPACE,
  name: service ?? 'coredns-guard',
});

function openLinks(api: KubeApi, location: GuardLocation, log: Logger, stop: AbortSignal): GuardLinks {
  const lease = { ...location, name: `${location.name}-record` };
  const record = new LeaseRecord(api, lease, (message) => log.warn(message));
  record.follow(stop);
  return { record, readFailurePolicy: failurePolicyReader(api), keptStates: new KeptStates(api, location) };
}

/** A second signal finds no listener, and ends the process at once. */
function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => resolve());
  });
}

function registrationOf(api: KubeApi | undefined, options: ServeOptions): Registration | undefined {
  const { namespace, webhookConfiguration: name } = options;
  if (name === undefined) return undefined;
  if (namespace === undefined) throw new InputError('--webhook-configuration needs --namespace as well.');
  return api && { api, namespace, name };
}

function openWatch(
  cluster: ClusterSource,
  settings: Settings,
  options: ServeOptions,
  { engine, log }: Pick<EnforcerParts, 'engine' | 'log'>,
): ClusterWatch {
  const { api, kubernetes } = cluster;
  if (api === undefined) return offlineWatch(offlineView(kubernetes), settings);
  const groups = SURROUNDINGS_GROUPS.filter((group) => !options.skipSurroundings?.includes(group));
  const watch = liveWatch({ api, settings, kubernetes, groups }, log, {
    intervalMs: options.auditInterval * 1000,
    dnsQuery: options.dnsQuery === true,
    home: locationOf(options, settings),
    engine,
  });
  if (!options.report) return watch;
  const stopPublishing = publishReports(
    watch,
    new ReportPublisher({ api, name: options.report, log }),
    settings,
    log,
  );
  return {
    ...watch,
    stop() {
      stopPublishing();
      watch.stop();
    },
  };
}

export async function serve(options: ServeOptions): Promise<ExitStatus> {
  const { host, port, opsPort, shutdownDelay } = options;
  const origin = certificateOrigin(options);
  const cluster = await openCluster(options);
  const { api } = cluster;
  const log = pino({
    level: options.logLevel,
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
  const ended = new AbortController();
  try {
    const registration = registrationOf(api, options);
    const { policy, policySource } = await openPolicy(options, api, log);
    const engine = serverEngine(new EngineThread());
    await runServer(
      {
        policy,
        policySource,
        registration,
        openWatch: (settings) => openWatch(cluster, settings, options, { engine, log }),
        links: api ? openLinks(api, locationOf(options, policy.settings), log, ended.signal) : {},
        engine,
        certificates: openCertificateSource(origin, { api, log }),
        log,
        host,
        port,
        opsPort,
        shutdownDelayMs: shutdownDelay * 1000,
      },
      stopSignal(),
    );
    return EXIT.fine;
  } catch (error) {
    throw error instanceof StartupError ? new InputError(error.message) : error;
  } finally {
    ended.abort();
    api?.close();
  }
}
