import { describe, expect, it } from 'vitest';
import { analyse, inBlock, lines, UNKNOWN_POD, verdict } from './support.js';

const names = (corefile: string, setting = {}) =>
  analyse(corefile, setting).blocks.map(({ directives }) => directives.map(({ name }) => name.text));

describe('imports', () => {
  const files = {
    '/etc/coredns/custom/b.override': 'cache 0\n',
    '/etc/coredns/custom/a.override': 'log\nimport more\n',
    '/etc/coredns/custom/more': 'errors\n',
    '/etc/coredns/custom/z.server': 'z.test {\nwhoami\n}\n',
    '/etc/coredns/empty': '',
    '/etc/coredns/one': 'import two\n',
    '/etc/coredns/two': 'import one\n',
  };

  it('follows globs in order, and paths from the importing file', () => {
    const corefile = lines('. { ; import custom/*.override ; loop ; } ; import /etc/coredns/c?stom/*.server');
    expect(names(corefile, { files })).toEqual([['log', 'errors', 'cache', 'loop'], ['whoami']]);
    expect(analyse(corefile, { files })).toMatchObject({
      complete: true,
      problems: [{ kind: 'syntax', file: '/etc/coredns/custom/b.override', line: 1 }],
    });
  });

  // prettier-ignore
  it.each([
    ['1.11.3', 'import none/*'],
    ['1.11.3', 'import none', 'missing-import: import none'],
    ['1.11.3', 'import custom', 'syntax: import custom'],
    ['1.11.3', 'import */*.x', 'removedIn 1.2.3: import */*.x'],
    ['1.11.3', 'import one', 'syntax: import one'],
    ['1.11.3', 'import Corefile', 'syntax: import Corefile'],
    ['1.11.3', 'errors ; import custom/more', 'syntax: second errors in .:53'],
    ['1.7.1', 'import empty', 'since 1.8.0: import /etc/coredns/empty'],
    ['1.8.0', 'import empty'],
  ])('on %s: %s', (version, text, ...problems) => expect(verdict(inBlock(text), { version, files })).toEqual(problems));

  it('warns of a file that cannot be read, and is silent about a glob', () => {
    expect(verdict(inBlock('import other'), { pod: UNKNOWN_POD })).toEqual(['uncertain: import other']);
    expect(analyse(inBlock('import custom/*.override'), { pod: UNKNOWN_POD })).toMatchObject({
      problems: [],
      complete: false,
    });
  });

  it('does not deny for the lack of what an unread import may hold', () => {
    const corefile = lines(
      '. { ; import a* ; k8s_external a.test ; transfer { ; import b* ; } ; } ; . { ; }',
    );
    expect(verdict(corefile, { pod: UNKNOWN_POD })).toEqual(['uncertain: second dns://.:53']);
  });

  it('allows for snippets that an unread file may declare', () => {
    const corefile = lines('import custom/*.server ; . { ; import common ; }');
    expect(verdict(corefile, { pod: { list: UNKNOWN_POD.list } })).toEqual(['uncertain: import common']);
  });
});

describe('snippets', () => {
  it('reports a fault in a snippet once, at its own line', () => {
    const { problems } = analyse(lines('(s) { ; cache 0 ; } ; a { ; import s ; } ; b { ; import s ; }'));
    expect(problems).toMatchObject([{ kind: 'syntax', line: 2, token: 'cache 0' }]);
  });

  // prettier-ignore
  it.each([
    ['1.11.3', '. { ; import s ; } ; (s) { ; log ; }', 'missing-import: import s'],
    ['1.11.3', '(s) { ; import s ; } ; . { ; import s ; }', 'syntax: import s'],
    ['1.12.4', '(s) { ; import s ; } ; . { ; }'],
    ['1.13.0', '(s) { ; import s ; } ; . { ; }', 'removedIn 1.13.0: import s'],
    ['1.3.1', '(s) { ; class all ; } ; . { ; log { ; import s ; } ; }', 'since 1.4.0: import'],
    ['1.4.0', '(s) { ; class all ; } ; . { ; log { ; import s ; } ; }'],
    // Line numbers run backwards after the inner snippet, so CoreDNS joins `log` to `errors`.
    ['1.8.4', '(a) { ; import b ; log ; } ; (b) { ; errors ; } ; . { ; import a ; }', 'syntax: log'],
  ])('on %s: %s', (version, text, ...problems) => expect(verdict(lines(text), { version })).toEqual(problems));
});

describe('variables', () => {
  it('replaces both forms, and keeps a value with spaces as one word', () => {
    const env = { PLUGIN: 'forward', HOST: '1', BOTH: '192.0.2.1 192.0.2.2' };
    expect(verdict(inBlock('{$PLUGIN} . 192.0.2.{%HOST%}'), { env })).toEqual([]);
    expect(verdict(inBlock('forward . {$BOTH}'), { env })).toEqual(['syntax: forward 192.0.2.1 192.0.2.2']);
  });

  it('marks a key that holds an unknown one', () => {
    const [block] = analyse(lines('.:{$PORT} { ; }'), { pod: UNKNOWN_POD }).blocks;
    expect(block?.keys).toMatchObject([{ zone: '.', word: { unknown: true } }]);
  });

  it('knows that there is no syntax for a default', () => {
    expect(verdict(lines('.:{$PORT:53} { ; }'), { pod: UNKNOWN_POD })).toEqual(['syntax: .:']);
  });
});

describe('in a pod of which nothing is known', () => {
  // prettier-ignore
  it.each([
    ['forward . /etc/resolv.conf ; hosts /etc/extra ; file /etc/db ; log . {$FORMAT} ; cache {$TTL}'],
    ['rewrite name a.test b-{$SITE}.test ; kubernetes {$DOMAIN} in-addr.arpa'],
    ['forward . {$UPSTREAM}', 'uncertain: forward {$UPSTREAM}'],
    ['forward . /etc/upstreams resolv.conf', 'uncertain: forward /etc/upstreams', 'uncertain: forward resolv.conf'],
    ['forward . 192.0.2.1,192.0.2.2 10.0.0.0/8', 'syntax: forward 192.0.2.1,192.0.2.2', 'syntax: forward 10.0.0.0/8'],
    ['forward . 192.0.2.1 { ; tls /ca.pem ; {$OPTION} 1 ; }', 'uncertain: tls /ca.pem', 'uncertain: {$OPTION}'],
    ['kubernetes { ; ttl {$TTL} ; pods nope ; }', 'uncertain: ttl {$TTL}', 'syntax: pods nope'],
    ['{$PLUGIN} a b', 'uncertain: {$PLUGIN}'],
    ['import {$FILE}', 'uncertain: import {$FILE}'],
  ])('%s', (text, ...problems) => expect(verdict(inBlock(text), { pod: UNKNOWN_POD })).toEqual(problems));

  it('takes any name for a file that the pod is known to have', () => {
    expect(
      verdict(inBlock('forward . upstreams'), { files: { '/upstreams': 'nameserver 192.0.2.1\n' } }),
    ).toEqual([]);
  });
});
