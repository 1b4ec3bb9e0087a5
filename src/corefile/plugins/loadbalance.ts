import { parseDuration } from '../../go/numbers.js';
import { changing } from '../release.js';
import { findFile, requireFile } from '../setup/file-values.js';
import type { Line } from '../setup/line.js';
import { lastOption, line, many, type BlockMode, type PluginSpec, type Use } from '../setup/spec.js';
import { any, cidr, duration, oneOf } from '../setup/values.js';
import type { Token } from '../syntax/lexer.js';
import { anything } from './common.js';
import { transparent } from './configuring.js';

const shufflePolicy = oneOf(['round_robin', 'weighted'], { lifetimes: { weighted: { since: '1.10.1' } } });

function isWeighted({ args }: Line): boolean {
  return args[0]?.text === 'weighted';
}

function loadbalanceBlock(first: Line): BlockMode {
  return first.release.atLeast(isWeighted(first) ? '1.10.1' : '1.12.4') ? 'options' : 'unread';
}

function checkLoadbalance(use: Use): void {
  const { line: first } = use;
  const [policy, ...rest] = first.args;
  // Before 1.10.1, a line with several arguments is passed over, and fails only if nothing follows it.
  if (rest.length > 0 && use.followed && !first.release.atLeast('1.10.1')) {
    first.lint(first.head, 'is ignored before CoreDNS 1.10.1', 'remove its arguments', { ignored: true });
    return;
  }
  if (policy !== undefined && shufflePolicy.read(policy, first) === undefined) return;
  if (!isWeighted(first)) {
    first.expect(line(), rest);
    lastOption(use, 'reload')?.conflict('without "weighted FILE"', 'remove the option');
    return;
  }
  lastOption(use, 'prefer')?.conflict('together with "weighted"', 'remove the option');
  const [weights] = rest;
  if (first.expect(line(any('the path of a weights file')), rest) && weights !== undefined)
    checkWeightsFile(weights, use);
}

/** A missing file is tried again at each reload. With none to come, CoreDNS exits. */
function checkWeightsFile(weights: Token, use: Use): void {
  const { line: first } = use;
  if (use.isFullyRead && parseDuration(lastOption(use, 'reload')?.args[0]?.text ?? '') === 0) {
    requireFile(weights, first, true);
  } else if (weights.unknown !== true && findFile(weights.text, first, true).kind === 'missing') {
    first.missingData(
      weights,
      'names a file that the pod does not have, so no weights apply',
      'mount the file, or correct the path',
    );
  }
}

export const loadbalance: PluginSpec = {
  effect: 'none',
  args: anything,
  repeat: changing('unread', ['1.12.4', 'allowed']),
  block: loadbalanceBlock,
  check: checkLoadbalance,
  options: {
    prefer: { since: '1.12.4', args: line(many(cidr)) },
    reload: { since: '1.10.1', args: line(duration()) },
  },
  configure: transparent,
};
