import Fastify, { type FastifyError, type FastifyReply } from 'fastify';
import type { Logger } from 'pino';
import { Undecided } from '../admission/changes.js';
import { NotReady } from '../admission/guard.js';
import { respond } from '../admission/response.js';
import { decodeReview, MalformedReview } from '../admission/review.js';
import type { Verdict } from '../admission/verdict.js';
import { printable } from '../text/printable.js';
import type { ServingCertificate } from '../tls/source.js';
import { BodyReader } from './body.js';
import { BREAK_GLASS_PATH, type CallerProof, PROVING_PREFIX } from './caller-proof.js';
import type { Enforcer } from './enforcer.js';
import { CallerGone, HttpCall } from './http-call.js';
import type { Metrics, Webhook } from './metrics.js';
import { recordOutcome } from './record.js';

// The API server keeps a connection idle for 90 s. Closing one sooner would race its reuse.
const KEEP_ALIVE_MS = 120_000;
export const REQUEST_TIMEOUT_MS = 10_000;
const MAX_CONNECTIONS = 2048;
const MAX_ERROR_LENGTH = 500;

const ROUTES: readonly (readonly [path: string, Webhook])[] = [
  ['/mutate', 'mutate'],
  ['/validate', 'validate'],
  [`${PROVING_PREFIX}:secret`, 'validate'],
  [BREAK_GLASS_PATH, 'validate'],
  // The API server calls it until the guard has filled in the path.
  ['/', 'validate'],
];

export interface WebhookParts {
  readonly enforcer: () => Enforcer;
  readonly proof: CallerProof;
  readonly log: Logger;
  readonly metrics: Metrics;
  readonly certificate: ServingCertificate;
  readonly isDraining: () => boolean;
}

/** Never `allowed: false`: an HTTP error leaves the write to the webhook's `failurePolicy`. */
function httpErrorOf(error: FastifyError): { status: number; message: string } {
  if (error instanceof MalformedReview)
    return { status: 400, message: `malformed AdmissionReview: ${error.message}` };
  if (error instanceof NotReady) return { status: 503, message: `not ready: ${error.message}` };
  if (error instanceof CallerGone) return { status: 408, message: error.message };
  if (error instanceof Undecided) return { status: 500, message: error.message };
  if (error.statusCode !== undefined) return { status: error.statusCode, message: error.message };
  return { status: 500, message: 'internal error: see the log of coredns-guard' };
}

export function webhookServer(parts: WebhookParts) {
  const { enforcer, proof, metrics, certificate, log, isDraining } = parts;
  const app = Fastify({
    https: {
      cert: certificate.cert,
      key: certificate.key,
      handshakeTimeout: REQUEST_TIMEOUT_MS,
      headersTimeout: REQUEST_TIMEOUT_MS,
      requestTimeout: REQUEST_TIMEOUT_MS,
      connectionsCheckingInterval: 1000,
    },
    keepAliveTimeout: KEEP_ALIVE_MS,
    requestTimeout: REQUEST_TIMEOUT_MS,
    return503OnClosing: false,
  });
  app.server.maxConnections = MAX_CONNECTIONS;

  const bodies = new BodyReader();
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('application/json', (request, _payload, done) => bodies.read(request.raw, done));
  app.addContentTypeParser('*', (request, _payload, done) => bodies.read(request.raw, done));

  function send(reply: FastifyReply, body: unknown): void {
    bodies.release(reply.request.raw);
    // While draining, each answer takes its connection out of the API server's pool.
    if (isDraining()) void reply.header('connection', 'close');
    void reply.send(body);
  }

  function fail(webhook: Webhook, error: FastifyError, reply: FastifyReply): void {
    const { status, message } = httpErrorOf(error);
    metrics.countError(webhook);
    if (error instanceof Undecided) log.warn(printable(message, MAX_ERROR_LENGTH));
    else if (status === 500) log.error({ err: error }, 'a review failed');
    else log.debug({ status }, printable(message, MAX_ERROR_LENGTH));
    // Closing a socket with unread data resets it, and the caller would never see the answer.
    send(reply.code(status).removeHeader('connection'), {
      // The API server shows the writer the message of a Status, and of nothing else.
      ...(error instanceof Undecided ? { apiVersion: 'v1', kind: 'Status', status: 'Failure' } : {}),
      code: status,
      message: printable(message, MAX_ERROR_LENGTH),
    });
  }

  for (const [path, webhook] of ROUTES) {
    const errorHandler = (error: FastifyError, _request: unknown, reply: FastifyReply) =>
      fail(webhook, error, reply);
    app.post<{ Params: { secret?: string } }>(path, { errorHandler }, (request, reply) => {
      const began = performance.now();
      const review = decodeReview(request.body);
      const { guard, settings, watch } = enforcer();
      const caller = proof.callerWith(request.params.secret);
      const call = new HttpCall(request.query, reply.raw, caller, path === BREAK_GLASS_PATH);
      const answer = (verdict: Verdict) => {
        const response = respond(review, verdict, settings);
        recordOutcome(review, verdict, { log, watch, caller });
        metrics.countReview(webhook, verdict, review.dryRun, (performance.now() - began) / 1000);
        send(reply, response);
      };
      const verdict = guard[webhook](review, call);
      if (verdict instanceof Promise)
        verdict.then(answer).catch((error: unknown) => fail(webhook, error as FastifyError, reply));
      else answer(verdict);
    });
  }
  app.setNotFoundHandler((_request, reply) => {
    send(reply.code(404), { code: 404, message: 'POST an AdmissionReview to /validate or /mutate' });
  });
  return app;
}
