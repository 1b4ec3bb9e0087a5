import { expect, it } from 'vitest';
import { COREFILE_PATH, podOf } from '../../../scripts/corefile-oracle/sample.js';
import { placeVersion } from '../../../src/corefile/release.js';
import { reloadHashes } from '../../../src/corefile/reload-hash.js';
import { STOCK, UNKNOWN_POD } from './support.js';

const hashesOf = (corefile, sample = {}, pod = {}) =>
  reloadHashes(
    { text: corefile, path: COREFILE_PATH, release: placeVersion('1.8.4').release },
    { ...podOf({ corefile, ...sample }), ...pod },
  );

it("gives the SHA-512 that clusters log for kubeadm's Corefiles", () => {
  const disabled = 'cache 30 {\ndisable success cluster.local\ndisable denial cluster.local\n}';
  expect(hashesOf(STOCK)[0]).toMatch(/^591cf328cccc12bc/);
  expect(hashesOf(STOCK.replace('cache 30', disabled))[0]).toMatch(/^1b226df79860026c/);
});

it('gives the MD5 that CoreDNS 1.8.4 logged for imports, a snippet, a variable and quotes', () => {
  const corefile =
    '(common) {\n  errors\n  cache 30\n}\n# comment\n.:53, example.org:5353 {\n  import common\n  reload\n  log . "a <b> & \\"c\\"\n é"\n  hosts {\n    192.0.2.1 {$NAME}\n  }\n  log example.org\n  import *.override\n}\nimport /etc/coredns/*.server\n';
  const files = {
    '/etc/coredns/a.override': '\nwhoami\n',
    '/etc/coredns/b.server': 'b.test {\n  import common\n}\n',
  };
  expect(hashesOf(corefile, { files, env: { NAME: 'a.test' } })).toContain(
    '0a9f79a4cfe89f1c9130b1264dd8ae76',
  );
});

it.each([
  ['none for a Corefile that does not parse', '.:53 {\nlog {\n', []],
  ['no opinion on a variable that cannot be seen', '.:53 {\nbind {$POD_IP}\n}\n', undefined],
  ['no opinion on a file that cannot be seen', '.:53 {\nimport /secret/site\n}\n', undefined],
])('has %s', (_, corefile, hashes) => {
  expect(hashesOf(corefile, {}, UNKNOWN_POD)).toEqual(hashes);
});
