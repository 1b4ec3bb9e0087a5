import { onSameLine, type Token } from './lexer.js';
import type { UseTokens } from './parser.js';
import type { Directive } from './types.js';

/** A use of a plugin by its lines, as a person reads it. Nested blocks are flattened. */
export function toDirective(tokens: UseTokens): Directive {
  const [name] = tokens;
  const args: Token[] = [];
  const options: { name: Token; args: Token[] }[] = [];
  let line: Token[] | undefined = args;
  let previous = name;
  for (let at = 1, token = tokens[at]; token !== undefined; token = tokens[++at]) {
    if (token.text === '{' || token.text === '}') {
      line = undefined;
    } else if (line !== undefined && onSameLine(previous, token)) {
      line.push(token);
    } else {
      line = [];
      options.push({ name: token, args: line });
    }
    previous = token;
  }
  return { name, args, options };
}
