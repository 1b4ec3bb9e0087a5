import { expect, it } from 'vitest';
import { corednsConfigMap, corefile } from '../../../scripts/lab/objects.js';
import { ANY_VERSION, deployment, judge } from '../../support/engine.js';

const REBUILT = 'mirror.example.com/coredns/coredns:v1.11.3-corp.1';
const HOME = '/home/nonroot/dns';

const denials = (image, fields, mountPath, config = corednsConfigMap()) => {
  const write = deployment(image, ({ container }) => {
    Object.assign(container, fields);
    container.volumeMounts[0].mountPath = mountPath;
  });
  return judge([write, config], { policy: ANY_VERSION }).denied;
};

it.each([
  ['1.10.1', '/dns', []],
  ['1.11.0', '/dns', ['corefile-mount']],
  ['1.11.3', '/dns', ['corefile-mount']],
  ['1.11.3', HOME, []],
  ['1.11.4', '/dns', []],
  ['1.11.4', HOME, ['corefile-mount']],
  [REBUILT, '/dns', []],
  [REBUILT, HOME, []],
])('resolves a relative -conf as %s does, with the Corefile in %s', (image, mountPath, expected) => {
  expect(denials(image, { args: ['-conf', 'dns/Corefile'] }, mountPath)).toEqual(expected);
});

it("puts the pod's workingDir before the image's", () => {
  expect(denials('1.11.3', { workingDir: '/', args: ['-conf', 'dns/Corefile'] }, '/dns')).toEqual([]);
});

it.each([
  ['1.11.3', ['pod-start']],
  ['1.11.4', []],
])('looks for a relative command as %s does', (image, expected) => {
  expect(denials(image, { command: ['./coredns'] }, '/etc/coredns')).toEqual(expected);
});

it.each([
  ['1.11.3', ['corefile-syntax']],
  ['1.11.4', []],
])('looks for a relative file of the Corefile as %s does', (image, expected) => {
  const config = corednsConfigMap(corefile().replace('/etc/resolv.conf', 'etc/resolv.conf'));
  expect(denials(image, {}, '/etc/coredns', config)).toEqual(expected);
});
