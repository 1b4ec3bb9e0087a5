import { expressionFault } from '../../go/expression.js';
import { quotedWord } from '../../text/printable.js';
import type { PluginConfig } from '../config.js';
import type { Line } from '../setup/line.js';
import { checkJoined } from '../setup/pattern-values.js';
import { line, many, type PluginSpec, type Uses } from '../setup/spec.js';
import { any, text } from '../setup/values.js';
import { textOf } from '../syntax/lexer.js';
import { hasUnknown, isUnderstood, originOf } from './configuring.js';

const EXAMPLE = "an expression such as incidr(client_ip(), '192.0.2.0/24')";

/** The Corefile's lexer drops the double quotes round a word, which leaves a bare name. */
function checkExpression(option: Line): void {
  const lostQuotes = option.args.some(({ text: word, start, end }) => end - start === word.length + 2);
  const expects =
    lostQuotes && option.args.length > 1 ? `single quotes, not double ones, in ${EXAMPLE}` : EXAMPLE;
  checkJoined(option, hasUnknown(option.args) ? EXAMPLE : expects, (joined) =>
    expressionFault(joined, quotedWord),
  );
}

function configureView([use]: Uses): PluginConfig[] {
  const expressions = use.options.map(({ head, args }) => ({
    file: head.file,
    line: head.line,
    text: textOf(args),
    unknown: hasUnknown(args),
  }));
  // A line that was not understood may be one more condition.
  if (!isUnderstood(use))
    expressions.push({ file: use.line.head.file, line: use.line.head.line, text: '', unknown: true });
  return [{ kind: 'view', ...originOf(use), name: use.line.args[0]?.text ?? '', expressions }];
}

export const view: PluginSpec = {
  since: '1.10.0',
  effect: 'configured',
  args: line(any('a name')),
  repeat: 'error',
  options: { expr: { effect: 'configured', args: line(many(text)), check: checkExpression } },
  configure: configureView,
};
