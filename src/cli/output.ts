export function print(...lines: readonly string[]): void {
  process.stdout.write(lines.map((line) => `${line}\n`).join(''));
}

export const printJson = (value: unknown): void => print(JSON.stringify(value, undefined, 2));

export function warn(message: string): void {
  process.stderr.write(`Warning: ${message}\n`);
}
