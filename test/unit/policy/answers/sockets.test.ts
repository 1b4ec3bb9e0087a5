import { describe, expect, it } from 'vitest';
import { block, KUBERNETES, main, write } from './support.js';

const stub = (...plugins) => block('corp.test:53', ...plugins, 'forward . 192.0.2.10');
const both = (inMain, inStub) => `${main(inMain)} ; ${stub(inStub)}`;

describe('blocks that bind differently', () => {
  it.each(['{$POD_IP}', '{%POD_IP%}', 'eth0'])('are denied where a stub zone alone binds %s', (host) => {
    const { denied, text } = write(both('log', `bind ${host}`));
    expect(denied).toEqual(['cluster-dns']);
    expect(text).toContain('This "bind" gives its block a socket of its own');
  });

  it('are denied where the block with kubernetes is the one left out', () => {
    const corefile = `${block('.:53', 'health', 'ready', 'bind eth0', 'forward . 192.0.2.1')} ; ${block('cluster.local', KUBERNETES)}`;
    expect(write(corefile).denied).toEqual(['cluster-dns']);
  });

  it.each([
    ['bind 0.0.0.0', 'log', "gets a share of the pods' questions"],
    ['log', 'bind ::', "gets a share of the pods' questions"],
    ['bind 0.0.0.0', 'bind ::', "gets a share of the pods' questions"],
    ['bind eth0', 'bind {$POD_IP}', "gets a share of the pods' questions"],
    ['bind {$POD_IP}', 'log', `gets the pods' questions, and lacks the block "corp.test:53"`],
    ['log', 'bind {$OTHER}', `may get the pods' questions, and lacks the block ".:53"`],
  ])('get a warning with %s and %s', (inMain, inStub, found) => {
    const { denied, text } = write(both(inMain, inStub));
    expect(denied).toEqual([]);
    expect(text).toContain(found);
  });

  it.each([
    ['bind 0.0.0.0', 'bind 0.0.0.0'],
    ['bind {$POD_IP} lo', 'bind {$POD_IP}'],
    ['log', 'bind 127.0.0.1'],
  ])('pass with %s and %s', (inMain, inStub) => {
    const { denied, text } = write(both(inMain, inStub));
    expect(denied).toEqual([]);
    expect(text).not.toContain('bind differently');
  });
});

describe('two listeners on one port', () => {
  it.each([
    [main('prometheus :9153', 'pprof 0.0.0.0:9153'), '"prometheus" shares port 9153 with "pprof"'],
    [main('prometheus :53'), '"prometheus" shares port 53 with DNS over TCP'],
    [`${main()} ; ${block('corp.test:8080', 'forward . 192.0.2.10')}`, '"health" shares port 8080 with DNS'],
    [main('prometheus :8080'), '"prometheus" also listens on port 8080'],
  ])('get one warning in %s', (corefile, found) => {
    expect(write(corefile).findings).toMatchObject([
      { severity: 'warn', message: expect.stringContaining(found) },
    ]);
  });

  it.each([main('prometheus localhost:8080'), both('prometheus :9153', 'prometheus :9153')])(
    'pass in %s',
    (corefile) => {
      expect(write(corefile).findings).toEqual([]);
    },
  );
});
