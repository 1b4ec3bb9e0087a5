import { expect, it, vi } from 'vitest';
import { printJson } from '../../src/cli/output.js';

it('prints JSON that parses to the same value and cannot steer a terminal', () => {
  const value = { image: 'a\u001b[2J\u009b2J\u202e\u2028\u{e0041}b' };
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  printJson(value);
  const [[text]] = write.mock.calls;
  write.mockRestore();
  expect(JSON.parse(text)).toEqual(value);
  expect(text).toMatch(/^[\n -~]+$/);
});
