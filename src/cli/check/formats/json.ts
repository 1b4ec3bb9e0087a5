import { isAllowed, type Report } from '../report.js';

// JSON.stringify escapes only the first 32 controls, and a file's name may hold any.
const INVISIBLE = /[\u007f-\u009f\p{Cf}\p{Zl}\p{Zp}]/gu;

const escaped = (character: string): string =>
  character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** The same value when parsed, and harmless when printed to a terminal. */
export const jsonText = (value: unknown): string =>
  JSON.stringify(value, undefined, 2).replace(INVISIBLE, escaped);

export function render(report: Report): string {
  const { results, notices } = report;
  return jsonText({
    allowed: isAllowed(report),
    checked: results.length,
    findings: results.flatMap(({ file, object, findings }) =>
      findings.map(({ rule, severity, line, message, place: { path }, introduced }) => ({
        rule,
        severity,
        file,
        line,
        object,
        path,
        message,
        introduced,
      })),
    ),
    defaults: results.flatMap(({ file, object, defaults }) =>
      defaults.map(({ path, value }) => ({ file, object, path, value })),
    ),
    notices,
  });
}
