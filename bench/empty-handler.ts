// The limit: fastify over TLS parsing a review and admitting it.  Arguments: CERT KEY PORT
import { readFileSync } from 'node:fs';
import Fastify from 'fastify';

const [cert = '', key = '', port] = process.argv.slice(2);
const app = Fastify({ https: { cert: readFileSync(cert), key: readFileSync(key) } });
app.post<{ Body: { request: { uid: string } } }>('/validate', ({ body }, reply) => {
  void reply.send({
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    response: { uid: body.request.uid, allowed: true },
  });
});
await app.listen({ host: '127.0.0.1', port: Number(port) });
