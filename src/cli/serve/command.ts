import { type Logger, pino } from 'pino';
import type { GuardLinks } from '../../admission/guard.js';
import { ReportPublisher } from '../../audit/report-publisher.js';
import { DNS_NAMESPACE } from '../../catalog/distributions.js';
import type { KubeApi } from '../../cluster/api.js';
import { failurePolicyReader } from '../../cluster/helm-chart.js';
import { LeaseRecord, type RecordLocation } from '../../cluster/lease-record.js';
import { liveWatch, offlineWatch } from '../../server/cluster-watch.js';
import { EngineThread } from '../../server/engine-thread.js';
import { StartupError } from '../../server/listen.js';
import { publishReports } from '../../server/publish-reports.js';
import { runServer } from '../../server/run.js';
import type { Settings } from '../../settings/schema.js';
import { serverEngine } from '../../server/server-engine.js';
import { InputError } from '../../text/errors.js';
import { openCertificateSource } from '../../tls/open-source.js';
import type { CertificateOrigin } from '../../tls/source.js';
import { type CommonOptions, loadSettings, offlineView, openCluster } from '../environment.js';
import { EXIT, type ExitStatus } from '../exit.js';

export interface ServeOptions extends CommonOptions {
  readonly host?: string;
  readonly port: number;
  readonly opsPort: number;
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  readonly certDir: string;
  readonly caSecret?: string;
  readonly namespace?: string;
  readonly service?: string;
  readonly webhookConfiguration?: string;
  readonly auditInterval: number;
  readonly dnsQuery?: boolean;
  readonly report?: string;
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

const recordLocation = ({ namespace, service }: ServeOptions, { targets }: Settings): RecordLocation => ({
  namespace: namespace ?? targets?.[0]?.namespace ?? DNS_NAMESPACE,
  name: `${service ?? 'coredns-guard'}-record`,
});

function openLinks(api: KubeApi, location: RecordLocation, log: Logger, stop: AbortSignal): GuardLinks {
  const record = new LeaseRecord(api, location, (message) => log.warn(message));
  void record.follow(stop);
  return { record, readFailurePolicy: failurePolicyReader(api) };
}

/** A second signal finds no listener, and ends the process at once. */
function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => resolve());
  });
}

export async function serve(options: ServeOptions): Promise<ExitStatus> {
  const settings = loadSettings(options);
  const origin = certificateOrigin(options);
  const { api, kubernetes } = await openCluster(options);
  const log = pino({
    level: options.logLevel,
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
  const engine = serverEngine(new EngineThread());
  const watch = api
    ? liveWatch({ api, settings, kubernetes }, log, {
        intervalMs: options.auditInterval * 1000,
        dnsQuery: options.dnsQuery === true,
        engine,
      })
    : offlineWatch(offlineView(kubernetes), settings);
  const { host, port, opsPort, shutdownDelay } = options;
  const certificates = openCertificateSource(origin, { api, log });
  const ended = new AbortController();
  const links = api ? openLinks(api, recordLocation(options, settings), log, ended.signal) : {};
  const publisher = api && options.report && new ReportPublisher({ api, name: options.report, log });
  if (publisher) ended.signal.addEventListener('abort', publishReports(watch, publisher, settings, log));
  try {
    await runServer(
      {
        settings,
        watch,
        links,
        engine,
        certificates,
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
