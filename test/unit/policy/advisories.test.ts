import { describe, expect, it } from 'vitest';
import { corednsConfigMap } from '../../../scripts/lab/objects.js';
import { worldOf } from '../../../src/model/world.js';
import { standingAdvisories } from '../../../src/policy/advisories/advisories.js';
import { planUpgrade } from '../../../src/upgrade/plan/plan.js';
import { deployment, judge, settingsOf, viewOf } from '../../support/engine.js';

const STOCK = corednsConfigMap().data.Corefile;
const ANY = { version: { allow: '*' } };
const BYPASS = 'acl {\n block net 192.0.2.0/24\n }\n rewrite name exact a.test b.test';

const withLines = (lines) => corednsConfigMap(STOCK.replace('errors', `errors\n${lines}`));
const withBlock = (key, lines) => corednsConfigMap(`${STOCK}\n${key} {\n${lines}\n}\n`);
const mirrored = (version) => deployment(`m.test/coredns:v${version}`);

const standing = (version, configMap, policy = {}) =>
  standingAdvisories(worldOf(settingsOf(policy), viewOf('1.34.3', [mirrored(version), configMap])));

function told(write, live, options = {}) {
  const { findings } = judge(write, { kubernetes: '1.35.0', policy: ANY, live, ...options });
  return findings
    .filter(({ rule }) => rule.endsWith('-advisory'))
    .flatMap(({ message }) => /^(\S+): on /.exec(message)?.[1] ?? []);
}

describe('what stands', () => {
  it("is one of fourteen on 1.12.1 with kubeadm's Corefile, with its cause and its fix", () => {
    expect(standing('1.12.1', corednsConfigMap())).toMatchObject([
      { id: 'CVE-2026-26018', exposedBy: ['loop'], fixedIn: '1.14.2', fixAccepted: false },
    ]);
    expect(standing('1.12.1', corednsConfigMap(), ANY)).toMatchObject([{ fixAccepted: true }]);
    expect(standing('1.12.1', corednsConfigMap(), { rules: { 'security-advisory': 'off' } })).toEqual([]);
  });

  it('names the first published image where the fix was not published', () => {
    expect(standing('1.11.1', corednsConfigMap()).find(({ id }) => id === 'CVE-2024-0874').text).toMatch(
      /1\.11\.2 fixes it.*is 1\.11\.3/,
    );
  });

  it('is listed by plan, as ending or staying, and blocks nothing', () => {
    const to = (version) =>
      planUpgrade(
        viewOf('1.34.3', [deployment('1.12.1'), corednsConfigMap()]),
        viewOf(version).kubernetes,
        settingsOf(),
      );
    expect(to('1.35.0')).toMatchObject({
      blocked: false,
      advisories: [{ id: 'CVE-2026-26018', when: 'both' }],
    });
    expect(to('1.36.0').advisories).toMatchObject([{ id: 'CVE-2026-26018', when: 'now' }]);
  });
});

describe('a Corefile write', () => {
  const TLS = 'tls /c /k';
  const transfers = (...zones) => zones.map((zone) => `transfer ${zone} {\n to *\n }`).join('\n');

  it.each([
    ['1.13.1', withLines(BYPASS), ['CVE-2026-26017']],
    ['1.14.2', withLines(BYPASS), []],
    ['1.13.1', withBlock('a.test', 'acl {\n block\n }\n}\nb.test {\n rewrite name exact b.test c.test'), []],
    ['1.12.1', withBlock('quic://a.test', TLS), ['CVE-2025-47950', 'CVE-2026-32934', 'CVE-2026-82399']],
    [
      '1.14.6',
      withBlock('https://a.test', `${TLS}\n forward . 192.0.2.1`),
      ['CVE-2026-82399', 'CVE-2026-86003'],
    ],
    ['1.13.1', withBlock('tls://a.test', TLS), []],
    ['1.13.1', withBlock('tls://a.test', `${TLS}\n tsig`), ['CVE-2026-33190']],
    ['1.13.1', withLines('forward a.test tls://192.0.2.1\n tsig'), []],
    ['1.12.3', withBlock('a.test', 'etcd'), ['CVE-2025-58063']],
    ['1.13.1', withLines('rewrite edns0 local set 0xffee a revert'), ['CVE-2026-62299']],
    ['1.13.1', withLines('rewrite edns0 local set 0xffee a'), []],
    ['1.13.1', withLines(transfers('a.test', 'b.A.test.')), ['CVE-2026-33489']],
    ['1.13.1', withLines(transfers('a.test', 'b.test')), []],
    ['1.13.1', withLines(transfers('a.test b.a.test')), []],
    [
      '1.13.1',
      withLines(`k8s_external a.test {\n headless\n }\n ${transfers('a.test')}`),
      ['CVE-2026-62994'],
    ],
    ['1.14.3', withLines('proxyproto'), ['CVE-2026-62309']],
    ['1.6.7', withBlock('a.test', 'forward . 192.0.2.1 192.0.2.2'), ['coredns/coredns#3919']],
    ['1.6.7', withBlock('a.test', 'forward . 192.0.2.1'), []],
    ['1.11.0', withBlock('a.test', 'forward . tls://192.0.2.1'), ['coredns/coredns#6270']],
    ['1.14.6', withLines('hosts {\n 192.0.2.1 a.test\n fallthrough\n }'), ['coredns/coredns#8282']],
  ])('on %s is told what it newly exposes (%#)', (version, configMap, ids) => {
    expect(told(configMap, [mirrored(version), corednsConfigMap()]).sort()).toEqual(ids);
    expect(told(configMap, [mirrored(version), configMap])).toEqual([]);
  });

  it('is told of a crash on reload every time', () => {
    expect(told(withLines('log'), [mirrored('1.8.5'), corednsConfigMap()])).toEqual(['coredns/coredns#4881']);
  });

  it('that mends a broken Corefile is not told what every install has', () => {
    expect(told(corednsConfigMap(), [mirrored('1.13.1'), corednsConfigMap('.:53 {')])).toEqual([]);
  });

  it("is told of the policy's own advisories", () => {
    const advisories = [{ id: 'CORP-1', fixed: '1.13.2', when: ['chaos | whoami'] }];
    const live = [mirrored('1.13.1'), corednsConfigMap()];
    expect(told(withLines('chaos'), live, { policy: { catalog: { advisories } } })).toEqual(['CORP-1']);
  });
});

describe('an image write', () => {
  const moved = (from, to, options) => told(mirrored(to), [mirrored(from), corednsConfigMap()], options);

  it('is told what it opens again', () => {
    expect(moved('1.14.2', '1.13.1')).toEqual(['CVE-2026-26018']);
    expect(moved('1.12.1', '1.13.1')).toEqual([]);
  });

  it("is told of a regression, unless it is the installer's own upgrade", () => {
    expect(moved('1.9.3', '1.10.1')).toEqual(['coredns/coredns#5998']);
    expect(moved('1.9.3', '1.10.1', { kubernetes: '1.27.0' })).toEqual([]);
  });

  it('that is a first install is told only what a stock one would not have', () => {
    expect(told([mirrored('1.11.1'), corednsConfigMap()], [])).toEqual([]);
    expect(told([mirrored('1.11.1'), withLines(BYPASS)], [])).toEqual(['CVE-2026-26017']);
  });
});
