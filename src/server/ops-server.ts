import Fastify from 'fastify';
import type { Metrics } from './metrics.js';
import { REQUEST_TIMEOUT_MS } from './webhook-server.js';

/** `waitingFor` names what keeps the guard from being ready, if anything does. */
export function opsServer(metrics: Metrics, waitingFor: () => string | undefined) {
  const app = Fastify({ requestTimeout: REQUEST_TIMEOUT_MS, forceCloseConnections: true });
  app.get('/healthz', (_request, reply) => reply.send('ok\n'));
  app.get('/readyz', (_request, reply) => {
    const missing = waitingFor();
    return missing === undefined ? reply.send('ok\n') : reply.code(503).send(`not ready: ${missing}\n`);
  });
  app.get('/metrics', async (_request, reply) =>
    reply.type(metrics.registry.contentType).send(await metrics.registry.metrics()),
  );
  return app;
}
