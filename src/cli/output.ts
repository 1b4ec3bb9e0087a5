// JSON.stringify escapes only the first 32 controls, and a name or an image may hold any.
const INVISIBLE = /[\u007f-\u009f\p{Cf}\p{Zl}\p{Zp}]/gu;

const escaped = (character: string): string =>
  character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** The same value when parsed, and harmless when printed to a terminal. */
export const jsonText = (value: unknown): string =>
  JSON.stringify(value, undefined, 2).replace(INVISIBLE, escaped);

export function print(...lines: readonly string[]): void {
  process.stdout.write(lines.map((line) => `${line}\n`).join(''));
}

export const printJson = (value: unknown): void => print(jsonText(value));

export function warn(message: string): void {
  process.stderr.write(`Warning: ${message}\n`);
}
