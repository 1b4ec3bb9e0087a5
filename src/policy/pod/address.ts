import { isIP, SocketAddress } from 'node:net';

export interface Address {
  /** An IP address in its shortest form, a name, or empty for every interface. */
  readonly host: string;
  readonly port: number | undefined;
}

export const canonicalHost = (host: string): string =>
  isIP(host) === 6 ? new SocketAddress({ address: host, family: 'ipv6' }).address : host;

/** `host`, `host:port`, `[v6]:port` or a bare IPv6 address. */
export function parseAddress(text: string): Address {
  const [, bracketed, plain, port] = /^(?:\[([^\]]*)\]|([^:]*))(?::(\d+))?$/.exec(text) ?? [];
  return {
    host: canonicalHost(bracketed ?? plain ?? text),
    port: port === undefined ? undefined : Number(port),
  };
}

export const isLoopback = (host: string): boolean =>
  host === 'localhost' || host === '::1' || (host.startsWith('127.') && isIP(host) === 4);

export const isEveryInterface = (host: string): boolean => host === '' || host === '0.0.0.0' || host === '::';
