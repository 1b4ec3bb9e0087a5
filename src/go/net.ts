/** Four bytes, or sixteen. */
export type IpAddress = readonly number[];

export interface HostPort {
  readonly host: string;
  /** Any text: Go does not check it until it listens or dials. */
  readonly port: string;
}

const IPV4 = /^(\d+)\.(\d+)\.(\d+)\.(\d+)$/;
// Go has no such limit, but only an address padded with zeros can pass it.
const LONGEST_ADDRESS = 128;

function parseIPv4(text: string): number[] | undefined {
  const parts = IPV4.exec(text);
  if (parts === null) return undefined;
  const bytes = [Number(parts[1]), Number(parts[2]), Number(parts[3]), Number(parts[4])];
  return Math.max(...bytes) <= 255 ? bytes : undefined;
}

function parseGroups(text: string, mayEndInIPv4: boolean): number[] | undefined {
  const groups = text === '' ? [] : text.split(':');
  const ipv4 = mayEndInIPv4 ? parseIPv4(groups.at(-1) ?? '') : undefined;
  if (ipv4 !== undefined) groups.pop();
  if (!groups.every((group) => /^0*[\da-f]{1,4}$/i.test(group))) return undefined;
  const words = groups.map((group) => Number.parseInt(group, 16));
  return [...words.flatMap((word) => [word >> 8, word & 0xff]), ...(ipv4 ?? [])];
}

function parseIPv6(text: string): number[] | undefined {
  const [before = '', after, ...more] = text.split('::');
  const head = parseGroups(before, after === undefined);
  const tail = parseGroups(after ?? '', true);
  if (head === undefined || tail === undefined || more.length > 0) return undefined;
  const zeros = 16 - head.length - tail.length;
  if (after === undefined ? zeros !== 0 : zeros <= 0) return undefined;
  return [...head, ...new Array<number>(zeros).fill(0), ...tail];
}

/** Go's `net.ParseIP`. It takes leading zeros as Go did before 1.17: see `hasLeadingZero`. */
export function parseIP(text: string): IpAddress | undefined {
  if (text.length > LONGEST_ADDRESS) return undefined;
  return text.includes(':') ? parseIPv6(text) : parseIPv4(text);
}

/** For an address that `parseIP` takes: whether it is written like `010.0.0.1`, which Go 1.17 refuses. */
export function hasLeadingZero(text: string): boolean {
  return /(^|[.:])0\d+\.|\.0\d/.test(text);
}

/** An IPv4-mapped IPv6 address is the IPv4 address. */
export function unmap(ip: IpAddress): IpAddress {
  const mapped = ip.length === 16 && ip.slice(0, 12).every((byte, at) => byte === (at < 10 ? 0 : 0xff));
  return mapped ? ip.slice(12) : ip;
}

/** Go's `IP.String`. */
export function formatIP(ip: IpAddress): string {
  const plain = unmap(ip);
  if (plain.length === 4) return plain.join('.');
  const groups = Buffer.from(plain).toString('hex').match(/.{4}/g) ?? [];
  // The URL parser shortens an IPv6 address as RFC 5952 asks.
  return new URL(`dns://[${groups.join(':')}]`).hostname.slice(1, -1);
}

/** Go's `net.JoinHostPort`. */
export function joinHostPort(ip: IpAddress, port: number): string {
  return unmap(ip).length === 4 ? `${formatIP(ip)}:${port}` : `[${formatIP(ip)}]:${port}`;
}

export function isSameIP(one: IpAddress, other: IpAddress): boolean {
  return unmap(one).join() === unmap(other).join();
}

export function isLoopback(ip: IpAddress): boolean {
  const plain = unmap(ip);
  return plain.length === 4 ? plain[0] === 127 : plain.every((byte, at) => byte === (at < 15 ? 0 : 1));
}

/** `0.0.0.0` or `::`. */
export function isUnspecified(ip: IpAddress): boolean {
  return unmap(ip).every((byte) => byte === 0);
}

export interface Cidr {
  /** As written: the bits past the prefix are not cleared. */
  readonly ip: IpAddress;
  readonly prefix: number;
}

/** Go's `net.ParseCIDR`. */
export function parseCIDR(text: string): Cidr | undefined {
  const slash = text.indexOf('/');
  if (slash === -1) return undefined;
  const ip = parseIP(text.slice(0, slash));
  const digits = text.slice(slash + 1);
  if (ip === undefined || !/^\d+$/.test(digits) || Number(digits) > ip.length * 8) return undefined;
  return { ip, prefix: Number(digits) };
}

/** Go's `net.SplitHostPort`: `host:port`, `[host]:port` or `:port`. */
export function splitHostPort(text: string): HostPort | undefined {
  const parts = /^(?:\[([^[\]]*)\]|([^:[\]]*)):([^:[\]]*)$/.exec(text);
  return parts === null ? undefined : { host: parts[1] ?? parts[2] ?? '', port: parts[3] ?? '' };
}

export const MAX_PORT = 65_535;

/** A port that is a number in range. Go also takes a service's name, and reads an empty port as 0. */
export function parsePort(text: string): number | undefined {
  return /^(\+?\d+|-0+)$/.test(text) && Number(text) <= MAX_PORT ? Math.abs(Number(text)) : undefined;
}
