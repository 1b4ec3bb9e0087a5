import { describe, expect, it } from 'vitest';
import { corednsConfigMap } from '../../../../scripts/lab/objects.js';
import { ANY_VERSION, dnsService, judge } from '../../../support/engine.js';
import { lines } from '../../corefile/support.js';
import { block, KUBERNETES, main, withPodIp, write } from './support.js';

const withStub = (...plugins) => `${main()} ; ${block('corp.test:53', ...plugins)}`;
const warning = (rule, text) => [{ rule, severity: 'warn', message: expect.stringContaining(text) }];

describe('a stub zone that forwards to the server itself', () => {
  const RENAME = 'rewrite name suffix .corp.test .svc.cluster.local answer auto';

  it('gets a warning where only its own name loops', () => {
    expect(write(withStub(RENAME, 'forward . 127.0.0.1')).findings).toMatchObject(
      warning('corefile-loop', 'sends the name "corp.test." itself'),
    );
  });

  it('passes once that name is rewritten too', () => {
    expect(
      write(withStub(RENAME, 'rewrite name corp.test svc.cluster.local', 'forward . 127.0.0.1')).findings,
    ).toEqual([]);
  });

  it('is denied when the loop grows to the whole zone', () => {
    const over = withStub(RENAME, 'forward . 127.0.0.1');
    expect(write(withStub('forward . 127.0.0.1'), { over }).denied).toEqual(['corefile-loop']);
  });

  it("is denied by a variable that holds the pod's address", () => {
    expect(write(withStub('forward . {$POD_IP}')).denied).toEqual(['corefile-loop']);
    expect(write(withStub('forward . {$OTHER}')).denied).toEqual([]);
  });

  it('gets a warning where nothing listens', () => {
    expect(write(withStub('forward . 127.0.0.1:8600')).findings).toMatchObject(
      warning('outside-dns', 'nothing listens'),
    );
  });
});

describe('a rewrite whose reply keeps the new name', () => {
  it.each([
    'suffix .a.test .b.test',
    'prefix old. new.',
    'substring a.test b.test',
    'regex (.*)\\.a\\.test {1}.b.test',
  ])('gets a warning as %s', (rule) => {
    expect(write(main(`rewrite name ${rule}`)).findings).toMatchObject(
      warning('corefile-lint', 'Add "answer auto"'),
    );
    expect(write(main(`rewrite name ${rule} answer auto`)).findings).toEqual([]);
  });

  it.each([
    'rewrite name a.test b.test',
    'rewrite stop { ; name regex (.*)\\.a\\.test {1}.b.test ; answer name (.*)\\.b\\.test {1}.a.test ; }',
    'rewrite continue name prefix old. new. ; rewrite name suffix .a.test .b.test answer name (.*)b (.*)a',
  ])('passes as %s', (rules) => {
    expect(write(main(rules)).findings).toEqual([]);
  });
});

it("warns where an empty reply ends musl's search", () => {
  const emptyFor = (type) =>
    main(`template IN ${type} cluster.local { ; match [.]example[.] ; rcode NOERROR ; fallthrough ; }`);
  expect(write(emptyFor('ANY')).findings).toMatchObject(warning('outside-dns', 'one with musl'));
  for (const type of ['A', 'AAAA']) expect(write(emptyFor(type)).findings).toEqual([]);
});

describe('a stub zone of NodeLocal DNSCache', () => {
  const [LOCAL, SERVICE, CLUSTER] = ['203.0.113.20', '198.51.100.10', '__PILLAR__CLUSTER__DNS__'];
  const BIND = `bind ${LOCAL} ${SERVICE}`;
  const STOCK = `${block('cluster.local:53', BIND, `forward . ${CLUSTER}`)} ; ${block('.:53', BIND, 'forward . /etc/resolv.conf')}`;
  const named = (text) => ({
    ...corednsConfigMap(lines(text)),
    metadata: { name: 'node-local-dns', namespace: 'kube-system' },
  });
  const add = (plugins, coredns = main()) =>
    judge(named(`${STOCK} ; ${block('corp.test:53', plugins)}`), {
      policy: ANY_VERSION,
      live: [withPodIp(), dnsService(), corednsConfigMap(lines(coredns)), named(STOCK)],
    });

  it.each([
    ['has no bind line', ['forward . 192.0.2.10'], 'lacks the block "corp.test:53"'],
    ['binds one of the two addresses', [`bind ${LOCAL}`, 'forward . 192.0.2.10'], `"bind ${SERVICE}" gets`],
    ['has no forward', [BIND, 'cache'], 'none of its plugins answers or forwards'],
    ['forwards to an address of its own', [BIND, `forward . ${SERVICE}`], 'so they loop'],
    [
      'goes to a CoreDNS that lacks it',
      [BIND, `forward . ${CLUSTER}`],
      'gets REFUSED',
      block('cluster.local', KUBERNETES),
    ],
    [
      'comes back from CoreDNS',
      [BIND, `forward . ${CLUSTER}`],
      `sends them back to ${LOCAL}`,
      withStub(`forward . ${LOCAL}`),
    ],
  ])('is reported if it %s', (_, plugins, found, coredns) => {
    expect(add(plugins, coredns).text).toContain(found);
  });

  it.each([['192.0.2.10'], [CLUSTER, withStub('forward . 192.0.2.10')]])(
    'passes if it forwards to %s',
    (to, coredns) => {
      expect(add([BIND, `forward . ${to}`], coredns).findings).toEqual([]);
    },
  );
});
