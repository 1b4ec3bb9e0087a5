import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import { connect, createSecureContext } from 'node:tls';

const contexts = new Map();

// Building one for each of a thousand connections would starve the server that is under test.
function contextFor({ ca }) {
  if (!contexts.has(ca)) contexts.set(ca, createSecureContext({ ca }));
  return contexts.get(ca);
}

/** Posts text as it is, and anything else as JSON. */
export function post(guard, path, body, options = {}) {
  return new Promise((resolve, reject) => {
    const headers = { 'content-type': 'application/json', ...options.headers };
    request(
      guard.url + path,
      {
        method: 'POST',
        secureContext: contextFor(guard),
        agent: false,
        ...options,
        headers: { connection: 'keep-alive', ...headers },
      },
      (response) => {
        text(response).then(
          (answer) =>
            resolve({ status: response.statusCode, headers: response.headers, body: JSON.parse(answer) }),
          reject,
        );
      },
    )
      .on('error', reject)
      .end(typeof body === 'string' ? body : JSON.stringify(body));
  });
}

/** A connection that has sent the head of a review and no more of it than `start`. */
export function stalledRequest(guard, length, start = '{') {
  return new Promise((resolve, reject) => {
    const { hostname: host, port } = new URL(guard.url);
    const socket = connect({ host, port, secureContext: contextFor(guard) }, () => {
      const head = `POST /validate HTTP/1.1\r\nHost: ${host}\r\nContent-Type: application/json\r\nContent-Length: ${length}\r\n\r\n`;
      socket.write(head + start, () => resolve(socket));
    }).on('error', reject);
  });
}
