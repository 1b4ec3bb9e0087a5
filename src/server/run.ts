// The server's life: start, become ready, drain, stop.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../text/errors.js';
import type { CertificateSource, ServingCertificate } from '../tls/source.js';
import { CallerProof } from './caller-proof.js';
import { Enforcer, type EnforcerParts } from './enforcer.js';
import { listen, StartupError } from './listen.js';
import { Metrics } from './metrics.js';
import { opsServer } from './ops-server.js';
import { type ApplyPolicy, type Policy, PolicyReloader, type PolicySource } from './policy-reload.js';
import { keepRegistration, type Registration } from './registration.js';
import { webhookServer } from './webhook-server.js';

// Longer than a review can take, so that only stalled connections are cut.
const CLOSE_GRACE_MS = 3600;

export interface ServerParts extends EnforcerParts {
  readonly policy: Policy;
  /** Undefined if the policy cannot change. */
  readonly policySource: PolicySource | undefined;
  readonly registration: Registration | undefined;
  readonly certificates: CertificateSource;
  readonly host: string | undefined;
  readonly port: number;
  readonly opsPort: number;
  readonly shutdownDelayMs: number;
}

type WebhookApp = ReturnType<typeof webhookServer>;

async function close(app: WebhookApp): Promise<void> {
  const cut = setTimeout(() => app.server.closeAllConnections(), CLOSE_GRACE_MS);
  // A connection that is stuck in its TLS handshake is beyond closeAllConnections.
  await Promise.race([app.close(), sleep(CLOSE_GRACE_MS + 100, undefined, { ref: false })]);
  clearTimeout(cut);
}

/** Serves until `stopRequested` resolves, then for the shutdown delay. */
export async function runServer(parts: ServerParts, stopRequested: Promise<void>): Promise<void> {
  const { policy, policySource, registration, certificates, log, host } = parts;
  let certificate: ServingCertificate | undefined;
  let webhook: WebhookApp | undefined;
  let isDraining = false;
  let enforcer = new Enforcer(policy.settings, parts);
  const reloader = policySource && new PolicyReloader(policy, policySource, log);
  const proof = new CallerProof();
  const ended = new AbortController();

  const metrics = new Metrics({
    audit: () => enforcer.watch.audit(),
    snapshotAgeSeconds: () => enforcer.watch.ageSeconds(),
    policyIsCurrent: () => reloader?.isCurrent ?? true,
    certificateExpiry: () => certificate?.notAfter,
  });
  const ops = opsServer(metrics, () => {
    if (isDraining) return 'shutting down';
    if (!enforcer.isReady) return "the cluster's version is not known yet";
    return webhook?.server.listening ? undefined : 'there is no certificate yet';
  });

  function useCertificate(next: ServingCertificate): void {
    certificate = next;
    webhook?.server.setSecureContext({ cert: next.cert, key: next.key });
  }

  const applyPolicy: ApplyPolicy = async (settings, superseded) => {
    const next = await enforcer.successor(settings, superseded);
    const [kept, dropped] = superseded.aborted ? [enforcer, next] : [next, enforcer];
    dropped.stop();
    enforcer = kept;
  };

  try {
    const opsPort = await listen(ops, host, parts.opsPort, '--ops-port');
    const first = await Promise.race([
      certificates
        .start(useCertificate)
        .catch((error: unknown) => Promise.reject(new StartupError(messageOf(error)))),
      stopRequested,
    ]);
    if (!first) return;
    certificate = first;
    webhook = webhookServer({
      enforcer: () => enforcer,
      proof,
      metrics,
      certificate,
      log,
      isDraining: () => isDraining,
    });
    const port = await listen(webhook, host, parts.port, '--port');
    if (registration) keepRegistration(registration, proof, log, ended.signal);
    const started = enforcer.start();
    reloader?.start(applyPolicy, ended.signal);
    await Promise.race([started, stopRequested]);
    log.info({ port, opsPort, mode: enforcer.settings.mode }, 'listening');

    await stopRequested;
    // The API server keeps calling until it has seen the endpoint go.
    isDraining = true;
    log.info({ delaySeconds: parts.shutdownDelayMs / 1000 }, 'shutting down');
    await sleep(parts.shutdownDelayMs);
  } finally {
    if (webhook) await close(webhook);
    ended.abort();
    certificates.stop();
    enforcer.stop();
    await ops.close();
  }
}
