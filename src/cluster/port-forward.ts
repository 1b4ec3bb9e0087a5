// DNS over TCP to one pod, through the API server. It needs no route to the pod, and no working DNS.
import WebSocket from 'ws';
import { messageOf } from '../text/errors.js';
import type { KubeApi } from './api.js';
import { podPath } from './pod-logs.js';

// Each message begins with its channel, and each channel with the port (k8s.io/kubelet, portforward/websocket.go).
const PROTOCOL = 'v4.channel.k8s.io';
const DATA_CHANNEL = 0;
const PORT_BYTES = 2;
// Over TCP, a DNS message follows its length (RFC 1035, 4.2.2).
const LENGTH_BYTES = 2;

export interface PodPort {
  readonly namespace: string;
  readonly name: string;
  readonly port: number;
}

export type ForwardResult =
  /** The reply is undefined if the pod was reached, or should have been, and sent none. */
  { readonly ok: true; readonly reply: Buffer | undefined } | { readonly ok: false; readonly reason: string };

export async function exchangeWithPod(
  api: KubeApi,
  pod: PodPort,
  query: Buffer,
  timeoutMs: number,
): Promise<ForwardResult> {
  const { server, options } = await api.transport();
  const url = `${server}${podPath(pod)}/portforward?ports=${pod.port}`;
  const socket = new WebSocket(url, PROTOCOL, {
    ...(options as WebSocket.ClientOptions),
    handshakeTimeout: 2 * timeoutMs,
  });
  let timer: NodeJS.Timeout | undefined;
  let received = Buffer.alloc(0);
  const result = await new Promise<ForwardResult>((resolve) => {
    const silence = () => resolve({ ok: true, reply: undefined });
    socket.on('error', (error) => resolve({ ok: false, reason: messageOf(error) }));
    socket.on('unexpected-response', (_, { statusCode = 0 }) => {
      const need =
        statusCode === 403 ? `: it needs get and create on pods/portforward in ${pod.namespace}` : '';
      resolve({ ok: false, reason: `the port-forward was answered with ${statusCode}${need}` });
    });
    socket.on('close', silence);
    socket.on('open', () => {
      timer = setTimeout(silence, timeoutMs);
      socket.send(Buffer.concat([Buffer.of(DATA_CHANNEL, query.length >> 8, query.length & 0xff), query]));
    });
    socket.on('message', (message: Buffer) => {
      if (message[0] !== DATA_CHANNEL) return;
      received = Buffer.concat([received, message.subarray(1)]);
      const start = PORT_BYTES + LENGTH_BYTES;
      if (received.length >= start && received.length >= start + received.readUInt16BE(PORT_BYTES))
        resolve({ ok: true, reply: received.subarray(start) });
    });
  });
  clearTimeout(timer);
  socket.terminate();
  return result;
}
