import { colours } from '../colours.js';
import { EXIT, type ExitStatus } from '../exit.js';
import { print, printJson, warn } from '../output.js';
import { explainJson } from './json.js';
import { type ExplainInputOptions, explainNames } from './run.js';
import { explainText } from './text.js';

export interface ExplainOptions extends ExplainInputOptions {
  readonly output: 'text' | 'json';
}

export async function explain(names: readonly string[], options: ExplainOptions): Promise<ExitStatus> {
  const report = await explainNames(names, options);
  if (options.output === 'json') printJson(explainJson(report));
  else {
    report.notices.forEach(warn);
    print(explainText(report, colours()));
  }
  return EXIT.fine;
}
