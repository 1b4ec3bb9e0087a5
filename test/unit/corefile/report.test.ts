import { describe, expect, it } from 'vitest';
import { analyse, inBlock, STOCK, verdict } from './support.js';

describe('an image that is not in the catalogue', () => {
  const faults = inBlock(
    'newplugin ; proxy . 192.0.2.1 ; cache { ; newoption 1 ; success many ; } ; loadbalance newpolicy ; // note',
  );

  it.each([undefined, '1.99.0', '2.0.0', '1.12.9'])(
    '%s is denied only for grammar and malformed values',
    (version) => {
      expect(verdict(faults, { version })).toEqual([
        'uncertain: newplugin',
        'uncertain: proxy',
        'uncertain: newoption',
        'syntax: success many',
        'uncertain: loadbalance newpolicy',
        'syntax: //',
      ]);
      expect(verdict(STOCK, { version })).toEqual([]);
    },
  );

  it('1.1.3 is denied for what came later, but not for names that it may have had', () => {
    const corefile = inBlock('ready ; reverse 10.0.0.0/8 ; proxy . 192.0.2.1');
    expect(verdict(corefile, { version: '1.1.3' })).toEqual(['since 1.5.0: ready', 'uncertain: reverse']);
  });
});

it('does not check the arguments of an extra plugin, even one with a stock name', () => {
  const corefile = inBlock('k8s_gateway a.test { ; anything { ; at all ; } ; } ; proxy');
  expect(verdict(corefile, { extraPlugins: ['k8s_gateway', 'proxy'] })).toEqual([]);
});

describe('messages', () => {
  // prettier-ignore
  it.each([
    ['foward . 192.0.2.1', '"foward" is not a CoreDNS plugin. Did you mean "forward"? Otherwise remove it, or list it in corefile.extraPlugins if it is a plugin compiled into this image.'],
    ['// note', '"//" is not a CoreDNS plugin. Start a comment with #.'],
    ['health { ; lame_duck 5s ; }', 'health option "lame_duck" is not known. Did you mean "lameduck"? Otherwise remove the option.'],
    ['log { ; level info ; }', 'log option "level" is not known. Use class, or remove the option.'],
    ['health { lameduck 5s }', 'health lameduck argument "}" is read as an argument. Put the closing brace on a line of its own.'],
    ['kubernetes { ; ttl 30s ; }', 'kubernetes ttl argument "30s" is not valid. Use a whole number from 0 to 3600.'],
    ['bufsize "1\n2"', 'bufsize argument "1\\u000a2" is not valid. Use a whole number from 512 to 4096.'],
  ])('%s', (text, message) => expect(analyse(inBlock(text)).problems).toMatchObject([{ message }]));

  it('describes a version problem in parts', () => {
    const start = STOCK.indexOf('max_concurrent');
    expect(analyse(STOCK, { version: '1.6.7' }).problems).toEqual([
      {
        kind: 'version',
        code: 'absent-option',
        span: { file: '/etc/coredns/Corefile', start, end: start + 'max_concurrent'.length },
        file: '/etc/coredns/Corefile',
        line: 14,
        plugin: 'forward',
        token: 'max_concurrent',
        subject: 'forward option "max_concurrent"',
        change: { since: '1.6.8' },
        fix: 'remove the option',
      },
    ]);
  });
});

describe('codes', () => {
  it.each([
    ['1.8.4', 'proxy . 192.0.2.1', 'absent-plugin', 'proxy'],
    ['1.8.4', 'cahce 30', 'unknown-plugin', 'cahce'],
    ['1.8.4', 'errors ; errors', 'repeated-plugin', 'errors'],
    ['1.8.4', 'kubernetes { ; ttl "30s" ; }', 'bad-argument', '"30s"'],
    ['1.8.4', 'health { lameduck 5s }', 'brace-as-argument', 'lameduck'],
    ['1.8.4', 'transfer { ; }', 'conflict', 'transfer'],
    ['1.14.2', 'prometheus :9153 { ; }', 'empty-block', 'prometheus'],
    ['1.14.2', 'prometheus :9153 { ; runtime_metrics ; }', 'unread-block', 'runtime_metrics'],
    ['1.6.7', 'forward . 192.0.2.1 { max_fails 3 max_concurrent 9 }', 'absent-option', 'max_concurrent'],
  ])('on %s, %s is %s at %s', (version, text, code, written) => {
    const corefile = inBlock(text);
    const { problems } = analyse(corefile, { version });
    expect(problems.map((each) => [each.code, corefile.slice(each.span.start, each.span.end)])).toEqual([
      [code, written],
    ]);
  });
});
