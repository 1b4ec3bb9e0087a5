// The plugins that report on queries, and change none.
import { changing } from '../release.js';
import type { Line } from '../setup/line.js';
import { regexp } from '../setup/pattern-values.js';
import { fixedCount, line, many, oneOrMore, optional, type PluginSpec, type Use } from '../setup/spec.js';
import { any, duration, integer, oneOf, real, text, unsigned, url } from '../setup/values.js';
import type { Token } from '../syntax/lexer.js';
import { bareFlag } from './common.js';
import { transparent } from './configuring.js';
import { readUpstream } from './upstreams.js';

const LEVELS = ['warning', 'error', 'info', 'debug'];
const level = oneOf(LEVELS);
const levelOrShowFirst = oneOf([...LEVELS, 'show_first']);

function checkLevelOrder(option: Line): void {
  const last = option.args[3];
  if (last !== undefined && LEVELS.includes(last.text))
    option.reject(last, 'give one level, before show_first');
}

const tapEndpoint = any('a socket path or tcp://host:port');
const tapSizes = line(
  optional(integer({ min: 1, max: 1024 })),
  optional(integer({ min: 1, max: 4096 })),
  many(text),
);

function checkTapEndpoint(endpoint: Token, first: Line): void {
  const { release } = first;
  const isTcp = endpoint.text.startsWith('tcp://');
  const isUrl = isTcp
    ? release.atLeast('1.9.3')
    : endpoint.text.startsWith('tls://') && release.atLeast('1.11.0');
  if (isUrl) first.check(url, endpoint);
  else if (isTcp) readUpstream(endpoint, first, { target: endpoint.text.slice('tcp://'.length) });
}

/** `[listen] ENDPOINT [full] [WRITE_BUFFER] [QUEUE]`. */
function checkDnstap({ line: first, options }: Use): void {
  const { release } = first;
  if (first.args[0]?.unknown === true) return;
  const listens = first.args[0]?.text === 'listen' && release.atLeast('1.14.4');
  const args = first.args.slice(listens ? 1 : 0);
  const [endpoint] = args;
  if (endpoint === undefined) first.expect(line(tapEndpoint), args);
  else checkTapEndpoint(endpoint, first);
  if (release.atLeast('1.13.0')) first.expect(tapSizes, args.slice(2));
  if (!listens) options.find(({ name }) => name === 'tls')?.conflict('without listen', 'remove the option');
}

const tracer = oneOf(['zipkin', 'datadog'], { ignoreCase: true });

function checkTracer({ line: first }: Use): void {
  if (first.args.length === 2) first.expect(line(tracer, text));
}

const boolean = oneOf(['true', 'false', '1', '0', 't', 'f', 'T', 'F', 'TRUE', 'FALSE', 'True', 'False'], {
  expects: 'true or false',
});

export const errors: PluginSpec = {
  effect: 'none',
  args: line(optional(oneOf(['stdout']))),
  repeat: 'error',
  block: changing('unread', ['1.2.6', 'options']),
  options: {
    consolidate: {
      since: '1.2.6',
      args: changing(
        line(duration(), regexp),
        ['1.8.5', line(duration(), regexp, optional(level))],
        ['1.14.0', line(duration(), regexp, optional(levelOrShowFirst), optional(levelOrShowFirst))],
      ),
      check: checkLevelOrder,
    },
    stacktrace: { since: '1.9.3', ...bareFlag },
  },
  configure: transparent,
};

export const log: PluginSpec = {
  effect: 'none',
  args: line(many(text)),
  repeat: 'allowed',
  options: { class: { args: oneOrMore(oneOf(['all', 'success', 'denial', 'error'])) } },
  configure: transparent,
};

export const debug: PluginSpec = {
  effect: 'none',
  args: line(),
  repeat: 'allowed',
  block: 'refused',
  configure: transparent,
};

export const dnstap: PluginSpec = {
  effect: 'none',
  args: changing(fixedCount(tapEndpoint, optional(text)), ['1.9.4', line(tapEndpoint, many(text))]),
  repeat: changing('unread', ['1.10.1', 'allowed']),
  block: changing('unread', ['1.9.4', 'options']),
  otherLines: changing('ignored', ['1.14.4', 'error']),
  check: checkDnstap,
  options: {
    extra: { since: '1.11.1', args: fixedCount(text) },
    identity: { since: '1.9.4', args: fixedCount(text) },
    skipverify: { since: '1.11.0', ...bareFlag },
    tls: { since: '1.14.4', args: line(any('a certificate file'), any('a key file'), many(text)) },
    version: { since: '1.9.4', args: fixedCount(text) },
  },
  configure: transparent,
};

export const trace: PluginSpec = {
  effect: 'none',
  args: line(optional(text), optional(text)),
  repeat: 'allowed',
  otherLines: changing('ignored', ['1.14.4', 'error']),
  check: checkTracer,
  options: {
    client_server: { args: line(optional(boolean)) },
    datadog_analytics_rate: { since: '1.8.0', args: line(optional(real({ min: 0, max: 1 }))) },
    every: { args: line(unsigned(64)) },
    service: { args: line(any('a name')) },
    zipkin_max_backlog_size: { since: '1.9.4', args: line(integer()) },
    zipkin_max_batch_interval: { since: '1.9.4', args: line(duration()) },
    zipkin_max_batch_size: { since: '1.9.4', args: line(integer()) },
  },
  configure: transparent,
};
