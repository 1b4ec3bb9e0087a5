import { expect, it } from 'vitest';
import { main, write } from './support.js';

it("only warns of what the newest grammar rejects, on a release that the policy's catalog adds", () => {
  const catalog = { releases: [{ version: '1.99.0' }] };
  expect(write(main('cache 0'), { version: '1.99.0' }).denied).toEqual(['corefile-syntax']);
  for (const line of ['cache 0', 'dns64 2001:db8::/72', 'loadbalence']) {
    const { denied, warned } = write(main(line), { version: '1.99.0', policy: { catalog } });
    expect([denied, warned.includes('corefile-syntax')]).toEqual([[], true]);
  }
});
