import { joinHostPort, splitHostPort } from '../../go/net.js';
import { parseDuration, SECOND } from '../../go/numbers.js';
import type { PluginConfig } from '../config.js';
import { changing, type Lifetime } from '../release.js';
import { clientTlsFiles } from '../setup/file-values.js';
import type { Line } from '../setup/line.js';
import { rcodeInAnyCase } from '../setup/record-values.js';
import { fixedCount, lastOption, line, many, oneOrMore, type PluginSpec, type Use } from '../setup/spec.js';
import { duration, integer, ip, isIP, oneOf, satisfying, text, unsigned, zone } from '../setup/values.js';
import { domainNameFault } from '../zones.js';
import { flag } from './common.js';
import { configureForwarder, policies, serverName, zoneAndUpstreams } from './forwarder.js';
import { checkUpstreamCount, readUpstream, upstreamsOf, type WrittenUpstream } from './upstreams.js';

const DEFAULT_EXPIRE = 10 * SECOND;
const interval = duration({ min: '0s' });

const healthCheckWord = oneOf(['no_rec', 'domain'], { lifetimes: { domain: { since: '1.9.2' } } });
const healthCheckDomain = satisfying(
  'a domain name',
  (name, release) => !release.atLeast('1.9.4') || domainNameFault(name, release) === undefined,
);

function checkHealthCheck(option: Line): void {
  const words = option.args.slice(1).values();
  for (const word of words) {
    const keyword = healthCheckWord.read(word, option);
    if (keyword === undefined) return;
    if (keyword !== 'domain') continue;
    const name = words.next().value;
    option.expect(line(healthCheckDomain), name === undefined ? [] : [name]);
  }
}

function checkFailover(option: Line): void {
  const success = option.args.find((word) => word.text.toUpperCase() === 'NOERROR');
  if (success !== undefined && option.release.atLeast('1.13.2')) option.reject(success, 'list only failures');
}

/** Every scheme was let through until 1.7.0, although only dns and tls worked. */
const FORWARD_SCHEMES: Readonly<Record<string, readonly Lifetime[]>> = {
  dns: [{}],
  tls: [{}],
  grpc: [{ since: '1.2.3', removedIn: '1.7.0' }],
  https: [{ since: '1.2.3', removedIn: '1.7.0' }, { since: '1.14.5' }],
  quic: [{ since: '1.15.0' }],
};

function checkTransport(upstream: WrittenUpstream, use: Use): void {
  if (upstream.kind === 'file') return;
  const { word, scheme } = upstream;
  const { release } = use.line;
  // `HostPortOrFile` has no default port for it, and yields an empty address that passes for plain DNS.
  if (scheme === 'https3' && splitHostPort(word.text.slice('https3://'.length)) === undefined) {
    use.line.lint(word, 'has a scheme that forward does not speak, so every query to it fails', 'use tls://');
  } else if (FORWARD_SCHEMES[scheme]?.some((lifetime) => release.has(lifetime)) !== true) {
    const complaint = 'has a scheme that forward does not speak';
    use.line.reject(word, 'use an IP address, with no scheme or with tls://', {
      complaint,
      unknownName: true,
    });
  } else if (scheme === 'https' && word.text.includes('/', 'https://'.length) && release.atLeast('1.14.5')) {
    use.line.reject(word, 'remove the path', { complaint: 'has a path', unknownName: true });
  }
}

function checkServerNames(upstreams: readonly WrittenUpstream[], use: Use): void {
  const named = upstreams.some(
    ({ word }) => word.text.startsWith('tls://') && /%[^:\]]/.test(word.text) && word.unknown !== true,
  );
  const option = named ? lastOption(use, 'tls_servername') : undefined;
  const [name] = option?.args ?? [];
  if (name !== undefined && name.text !== '' && name.unknown !== true && use.line.release.atLeast('1.13.2')) {
    option?.conflict(
      'together with a %name on a tls:// upstream',
      'name the server in one of the two places',
    );
  }
}

function checkMaxAge(use: Use): void {
  const maxAge = lastOption(use, 'max_age');
  if (maxAge === undefined || !use.isFullyRead) return;
  const expire = lastOption(use, 'expire')?.args[0];
  const age = parseDuration(maxAge.args[0]?.text ?? '') ?? 0;
  const idle = expire === undefined ? DEFAULT_EXPIRE : (parseDuration(expire.text) ?? 0);
  if (age > 0 && age < idle)
    maxAge.conflict('below expire', 'raise it to at least expire, which is 10s by default');
}

/** From 1.14.4, a second upstream with the same address and port is dropped unchecked (`expandAndDedup`). */
function withoutRepeats(upstreams: readonly WrittenUpstream[], first: Line): readonly WrittenUpstream[] {
  if (!first.release.atLeast('1.14.4')) return upstreams;
  const seen = new Set<string>();
  return upstreams.filter(({ word, kind }) => {
    const [target] = kind === 'address' ? upstreamsOf(word, first) : [];
    if (target?.kind !== 'address') return true;
    const address = joinHostPort(target.ip, target.port);
    const isNew = !seen.has(address);
    seen.add(address);
    return isNew;
  });
}

function checkForward(use: Use): void {
  const upstreams = use.line.args.slice(1).map((word) => readUpstream(word, use.line, { takesNames: true }));
  const distinct = withoutRepeats(upstreams, use.line);
  for (const upstream of distinct) checkTransport(upstream, use);
  checkUpstreamCount(upstreams, use.line, use.line.release.atLeast('1.14.4'));
  checkServerNames(distinct, use);
  checkMaxAge(use);
}

function configureForward(use: Use): PluginConfig {
  const config = configureForwarder(use);
  if (config.kind === 'opaque') return config;
  if (lastOption(use, 'force_tcp') !== undefined) return { ...config, forcedProtocol: 'tcp' };
  return lastOption(use, 'prefer_udp') === undefined ? config : { ...config, forcedProtocol: 'udp' };
}

export const forward: PluginSpec = {
  effect: 'configured',
  args: zoneAndUpstreams,
  repeat: changing('error', ['1.9.4', 'allowed']),
  check: checkForward,
  options: {
    doh_method: { effect: 'tuning', since: '1.14.5', args: fixedCount(oneOf(['GET', 'POST'])) },
    except: { effect: 'configured', args: oneOrMore(zone) },
    expire: { effect: 'none', args: fixedCount(interval) },
    failfast_all_unhealthy_upstreams: { effect: 'tuning', since: '1.12.1', ...flag },
    failover: { since: '1.13.0', args: oneOrMore(rcodeInAnyCase), check: checkFailover },
    force_tcp: { effect: 'configured', ...flag },
    health_check: {
      effect: 'tuning',
      args: changing(fixedCount(interval), ['1.6.8', line(interval, many(text))]),
      check: checkHealthCheck,
    },
    max_age: { effect: 'none', since: '1.14.3', args: fixedCount(interval) },
    max_concurrent: { effect: 'none', since: '1.6.8', args: fixedCount(integer({ min: 0 })) },
    max_connect_attempts: { effect: 'tuning', since: '1.13.2', args: fixedCount(unsigned(32)) },
    max_fails: {
      effect: 'tuning',
      args: changing(fixedCount(integer({ min: 0 })), ['1.9.0', fixedCount(unsigned(32))]),
    },
    max_idle_conns: { effect: 'none', since: '1.14.1', args: fixedCount(integer({ min: 0 })) },
    next: { effect: 'configured', since: '1.11.4', args: oneOrMore(rcodeInAnyCase) },
    next_on_nodata: { effect: 'configured', since: '1.14.4', ...flag },
    policy: { effect: 'configured', args: fixedCount(oneOf(policies)) },
    prefer_udp: { effect: 'configured', ...flag },
    read_timeout: { effect: 'tuning', since: '1.14.5', args: fixedCount(duration({ min: '1ns' })) },
    resolver: {
      since: '1.14.4',
      args: oneOrMore(
        satisfying('an IP address, with or without a port', (word, release) =>
          isIP(splitHostPort(word)?.host ?? word, release),
        ),
      ),
    },
    source_address: { since: '1.14.6', args: fixedCount(ip) },
    tls: { args: clientTlsFiles },
    tls_servername: serverName,
  },
  configure: (uses) => uses.map(configureForward),
};
