import { describe, expect, it } from 'vitest';
import { readZoneFile } from '../../../src/corefile/zone-file.js';
import { fate } from '../dns/support.js';
import { analyse, inBlock } from './support.js';
import { FAULTY_LINES, SOA, SOUND_LINES, zoneWith } from './zone-lines.js';

const problems = (text, version = '1.13.1', plugin = 'file /z/db.corp.test corp.test') =>
  analyse(inBlock(plugin), { version, files: { '/z/db.corp.test': text } }).problems;

describe('a line of a zone file', () => {
  it.each(FAULTY_LINES)('stops CoreDNS as %s', (line, complaint) => {
    expect(problems(zoneWith(line))).toMatchObject([
      { kind: 'syntax', message: expect.stringMatching(new RegExp(`${complaint}.*, in line 2\\.`)) },
    ]);
  });

  it.each(SOUND_LINES)('passes as %s', (line) => {
    expect(problems(zoneWith(line))).toEqual([]);
  });

  it('is judged after one that is not understood', () => {
    expect(readZoneFile(`${SOA}$INCLUDE more\nb CH TXT x\nc A 192.0.2\n`, '.').fault.line).toBe(4);
  });

  it('needs a TTL from somewhere', () => {
    expect(problems('@ SOA ns admin 1 1 1 1 1\n')[0].message).toContain('has no TTL');
    expect(problems('@ IN SOA ns admin 1 1 1 1 1\n')).toEqual([]);
  });
});

it.each([
  ['; no soa here\na 60 A 192.0.2.1\n', 'has no SOA record'],
  ['@ 60 SOA ns admin 0 1 1 1 1\n', 'has the serial 0'],
  [`${SOA}@ NSEC3PARAM 1 0 0 -\n`, 'has an NSEC3PARAM record'],
  [`a 60 A 192.0.2\n${SOA}`, 'not an IPv4 address'],
])('no release starts with %j', (text, complaint) => {
  for (const version of ['1.8.4', '1.13.1'])
    expect(problems(text, version)).toMatchObject([
      { kind: 'syntax', message: expect.stringContaining(complaint) },
    ]);
});

it('is cut short at a fault before 1.11.4', () => {
  const text = `${SOA}a A 192.0.2.1\nb A 192.0.2\nc A 192.0.2.3\n`;
  expect(problems(text, '1.11.3')).toMatchObject([
    { kind: 'lint', message: expect.stringContaining('left out') },
  ]);
  const ask = (name) =>
    fate('.:53 { ; file /db corp.test ; }', name, { version: '1.11.3', files: { '/db': text } });
  expect(['a.corp.test', 'c.corp.test'].map(ask)).toEqual(['file 192.0.2.1', 'NXDOMAIN by file']);
});

it('only loses its zone under auto', () => {
  expect(problems(zoneWith('b A 192.0.2'), '1.13.1', 'auto { ; directory /z ; }')).toMatchObject([
    { kind: 'missing-data', message: expect.stringContaining('its zone is not served') },
  ]);
});
