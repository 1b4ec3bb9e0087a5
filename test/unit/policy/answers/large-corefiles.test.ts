import { describe, expect, it } from 'vitest';
import { block, KUBERNETES, main, write } from './support.js';

const times = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join(' ; ');

describe.each([
  [
    'patterns',
    times(2000, (at) => `rewrite name regex ^(.*)\\.(a${at}|b${at})\\.svc\\. {1}.test answer auto`),
  ],
  [
    'patterns without literal text',
    times(700, (at) => `rewrite name regex ^[a-z]{3}[0-9]{${at + 1}}$ a.test answer auto`),
  ],
  ['forwarders', times(21_000, (at) => `forward z${at} 192.0.2.1`)],
  ['templates', times(2000, (at) => `template IN A { ; match ^h${at}[.] ; rcode NXDOMAIN ; fallthrough ; }`)],
])('a Corefile with very many %s', (_, padding) => {
  const padded = main(padding);

  it('is admitted while it works', () => {
    expect(write(padded).denied).toEqual([]);
  });

  it('is denied without kubernetes', () => {
    expect(write(padded.replace(KUBERNETES, 'log'), { over: padded }).denied).toEqual(['cluster-dns']);
  });
});

describe('behind 2,000 patterns', () => {
  const padding = times(2000, (at) => `rewrite name regex ^(.*)\\.team${at}\\.test\\.$ {1}.test answer auto`);

  it.each([
    ['cluster-dns', main(padding, 'hosts { ; 192.0.2.7 db.test ; }')],
    ['corefile-loop', main(padding).replace('192.0.2.1', '127.0.0.1')],
    ['dns-expectation', main(padding).replace('192.0.2.1', '192.0.2.2')],
  ])('%s still denies', (rule, corefile) => {
    const expected = rule === 'dns-expectation' ? [{ name: 'db.corp.test', forwardsTo: ['192.0.2.1'] }] : [];
    expect(write(corefile, { policy: { dns: { expect: expected } } }).denied).toEqual([rule]);
  });
});

it('finds a loop behind thousands of stub zones that forward to the pod', () => {
  const stubs = times(6000, (at) => block(`z${at}.test`, 'forward . 127.0.0.1:5353'));
  const corefile = `${main()} ; ${stubs} ; ${block('.:5353', 'forward . 192.0.2.1')}`;
  expect(write(`${corefile} ; ${block('last.test', 'forward . 127.0.0.1')}`).denied).toEqual([
    'corefile-loop',
  ]);
});

describe('a Corefile that takes too many steps to follow', () => {
  const endless = main(times(400, (at) => `forward . 192.0.2.1 { ; next NXDOMAIN ; } # ${at}`));
  const tooMuch = endless.replace(KUBERNETES, `${KUBERNETES.replace('cluster.local', 'other.local')}`);

  it('is refused, with the cause', () => {
    const { denied, text } = write(tooMuch);
    expect(denied).toEqual(['cluster-dns']);
    expect(text).toContain('takes more than 1,000,000 steps, which is too much to check');
  });

  it('may be edited and repaired once it is there, but may not lose kubernetes', () => {
    const without = endless.replace(KUBERNETES, 'log');
    const policy = { dns: { clusterDomain: 'cluster.local' } };
    expect(write(`${tooMuch} ; # edited`, { over: tooMuch, policy }).denied).toEqual([]);
    expect(write(main(), { over: tooMuch, policy }).denied).toEqual([]);
    expect(write(tooMuch, { over: without, policy }).denied).toEqual([]);
    expect(write(without, { over: tooMuch, policy }).denied).toEqual(['cluster-dns']);
  });
});
