// Usage: lab-relay.ts FROM TO, where each is a loopback port or the path of a Unix socket.
// Two of these carry one port into a network namespace.
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

const [from, to] = process.argv
  .slice(2)
  .map((address) =>
    /^\d+$/.test(address) ? { host: '127.0.0.1', port: Number(address) } : { path: address },
  );

createServer({ noDelay: true }, (client) => {
  pipeline(client, connect({ ...to, noDelay: true }), client, () => {});
}).listen(from, () => console.log('listening'));
