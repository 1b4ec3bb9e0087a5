import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { updatedCatalog } from '../../../scripts/catalog/update.js';
import { scratchFolder } from '../../../scripts/lab/cleanup.js';
import stored from '../../../src/catalog/upstream.json' with { type: 'json' };
import { DIGEST } from '../../support/engine.js';

const KUBEADM_TABLE = 'minikube/pkg/minikube/constants/constants_kubeadm_images.go';
const kubeadm = (version, coredns) =>
  `"v${version}": {\n"coredns/coredns": "v${coredns}",\n"etcd": "3.9.0-0",\n},\n`;
const affected = (name, ...events) => [{ package: { name }, ranges: [{ events }] }];

/** Made-up files in the forms of upstream's. */
const FILES = {
  'coredns/Makefile.release': 'LINUX_ARCH:=amd64 mips64le mips arm64\n',
  'node-local-dns/go.mod': '',
  'k8s.io/registry.k8s.io/images/k8s-staging-coredns/images.yaml': [
    { name: 'coredns', dmap: { [DIGEST]: ['v1.99.0'] } },
  ],
  [KUBEADM_TABLE]: [
    kubeadm('1.91.0-rc.0', '1.99.0'),
    kubeadm('1.92.0-alpha.1', '1.99.0'),
    kubeadm('1.90.10', '1.98.1'),
    kubeadm('1.90.2', '1.98.0'),
    kubeadm('1.90.0', '1.98.0'),
    kubeadm('1.90.0-rc.1', '1.97.0'),
  ].join(''),
  'helm/index.yaml': { entries: { coredns: [{ version: '9.0.0', appVersion: '1.99.0' }] } },
  'vulndb/data/osv/GO-1.json': {
    id: 'GO-1',
    aliases: ['GHSA-a', 'CVE-2099-1'],
    affected: affected(
      'github.com/coredns/coredns',
      { introduced: '0' },
      { fixed: '1.2.0' },
      { introduced: '1.98.0' },
    ),
  },
  'vulndb/data/osv/GO-2.json': {
    id: 'GO-2',
    affected: affected('github.com/coredns/coredns-other', { introduced: '0' }),
  },
};

function clonesOf(files) {
  const folder = scratchFolder('clones');
  onTestFinished(() => folder.remove());
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder.path, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
  }
  const tagged =
    'git init -q && git add . && git -c user.name=a -c user.email=a@a.test commit -qm a && git tag "$0"';
  for (const [clone, tag] of Object.entries({ coredns: 'v1.99.0', 'node-local-dns': '1.99.1' }))
    execFileSync('sh', ['-c', tagged, tag], { cwd: join(folder.path, clone), stdio: 'pipe' });
  return folder.path;
}

it("adds upstream's new rows, keeps the old, and lists what a person must do", () => {
  const { data, tasks } = updatedCatalog(clonesOf(FILES));
  expect(data.images).toEqual([
    ...stored.images,
    { version: '1.99.0', digest: DIGEST, architectures: 'amd64 mips64le arm64' },
  ]);
  expect(data.kubeadm).toEqual([
    ...stored.kubeadm,
    { version: '1.90.0', coredns: '1.98.0' },
    { version: '1.90.10', coredns: '1.98.1' },
    { version: '1.91.0', coredns: '1.99.0' },
  ]);
  expect(data.charts).toEqual([...stored.charts, { version: '9.0.0', coredns: '1.99.0' }]);
  expect(
    data.vulnerabilities.filter(({ id }) => !stored.vulnerabilities.some((old) => old.id === id)),
  ).toEqual([
    { id: 'CVE-2099-1', introduced: '0.0.0', fixed: '1.2.0' },
    { id: 'CVE-2099-1', introduced: '1.98.0' },
  ]);
  expect(tasks).toEqual(
    ['CoreDNS 1.99.0', 'node-cache 1.99.1', 'CVE-2099-1'].map((each) => expect.stringContaining(each)),
  );
});

it('stops when a file has changed its form', () => {
  expect(() => updatedCatalog(clonesOf({ ...FILES, [KUBEADM_TABLE]: 'package constants' }))).toThrow(
    'no kubeadm releases',
  );
});
