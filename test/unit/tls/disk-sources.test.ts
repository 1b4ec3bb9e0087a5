import { X509Certificate } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { isSignedBy } from '../../../src/tls/key-pair.js';
import { openCertificateSource } from '../../../src/tls/open-source.js';
import { createAuthority, issueLeaf } from '../../../src/tls/signing.js';
import type { CertificateOrigin, ServingCertificate } from '../../../src/tls/source.js';
import { DAY, FakeClock, recordingLog, SECOND } from './fakes.js';

let directory: string;
let clock: FakeClock;
beforeEach(() => {
  directory = mkdtempSync(join(tmpdir(), 'coredns-guard-tls-'));
  clock = new FakeClock();
});
afterEach(() => rmSync(directory, { recursive: true }));

const file = (name: string) => join(directory, name);
const newLeaf = async () => issueLeaf(await createAuthority(clock.now()), ['guard.test'], clock.now());

function open(origin: CertificateOrigin) {
  const { log, warnings } = recordingLog();
  const changes: ServingCertificate[] = [];
  const source = openCertificateSource(origin, { api: undefined, log, clock });
  return { source, warnings, changes, started: source.start((next) => changes.push(next)) };
}

describe('certificate files', () => {
  const openFiles = () => open({ kind: 'files', certFile: file('tls.crt'), keyFile: file('tls.key') });
  function write({ cert, key }: ServingCertificate) {
    writeFileSync(file('tls.crt'), cert);
    writeFileSync(file('tls.key'), key);
  }

  it('keeps the old pair while the new one is half written, then reloads once', async () => {
    const [first, second] = [await newLeaf(), await newLeaf()];
    write(first);
    const { started, changes, warnings } = openFiles();
    expect(await started).toEqual(first);

    writeFileSync(file('tls.crt'), second.cert);
    await clock.pass(10 * SECOND);
    expect(changes).toEqual([]);
    expect(warnings).toEqual([expect.stringContaining('the key does not belong to the certificate')]);

    write(second);
    await clock.pass(10 * SECOND);
    expect(changes).toEqual([second]);
  });

  it('stops watching when told', async () => {
    write(await newLeaf());
    const { source, started, changes } = openFiles();
    await started;
    source.stop();
    write(await newLeaf());
    await clock.pass(10 * SECOND);
    expect(changes).toEqual([]);
  });

  it.each<[string, (leaf: ServingCertificate) => void]>([
    ['no such file', () => rmSync(file('tls.key'))],
    ['the certificate is not in PEM form', () => writeFileSync(file('tls.crt'), 'text')],
    ['the key is not an unencrypted private key', ({ cert }) => writeFileSync(file('tls.key'), cert)],
    ['the certificate expired on 2031-01-01', () => clock.jump(400 * DAY)],
    ['PEM routines', ({ cert }) => writeFileSync(file('tls.crt'), cert + cert.slice(0, 200))],
  ])('refuses to start in one line: %s', async (cause, harm) => {
    const leaf = await newLeaf();
    write(leaf);
    harm(leaf);
    const line = new RegExp(
      `^Cannot use the certificate .*tls.crt .*${cause}.* Check --tls-cert and --tls-key.$`,
    );
    await expect(openFiles().started).rejects.toThrow(line);
  });
});

describe('a certificate for localhost', () => {
  const start = (folder = directory) => open({ kind: 'local', directory: folder }).started;

  it('is signed by ca.crt, whose key is not kept', async () => {
    const { cert } = await start(file('new'));
    const leaf = new X509Certificate(cert);
    expect([leaf.checkHost('localhost'), leaf.checkIP('127.0.0.1'), leaf.checkIP('::1')]).not.toContain(
      undefined,
    );
    expect(new Date(leaf.validFrom).getTime()).toBeLessThan(clock.now().getTime());
    expect(isSignedBy(cert, readFileSync(file('new/ca.crt'), 'utf8'))).toBe(true);
    expect(readdirSync(file('new'))).toEqual(['ca.crt', 'localhost.crt', 'localhost.key']);
    expect(statSync(file('new/localhost.key')).mode & 0o777).toBe(0o600);
  });

  it('is reused at the next start', async () => {
    const first = await start();
    clock.jump(200 * DAY);
    expect(await start()).toEqual(first);
  });

  it.each<[string, () => void]>([
    ['it nears its end', () => clock.jump(300 * DAY)],
    ['ca.crt is gone', () => rmSync(file('ca.crt'))],
    ['its key is damaged', () => writeFileSync(file('localhost.key'), '')],
  ])('is replaced when %s', async (_, harm) => {
    const first = await start();
    harm();
    const second = await start();
    expect(second.key).not.toBe(first.key);
    expect(isSignedBy(second.cert, readFileSync(file('ca.crt'), 'utf8'))).toBe(true);
  });

  it("never overwrites someone else's ca.crt", async () => {
    const { cert } = await newLeaf();
    writeFileSync(file('ca.crt'), cert);
    await expect(start()).rejects.toThrow(
      'holds a ca.crt that coredns-guard did not make. Choose another --cert-dir',
    );
    expect(readFileSync(file('ca.crt'), 'utf8')).toBe(cert);
  });

  it('names a folder that it cannot write', async () => {
    writeFileSync(file('plain'), '');
    await expect(start(file('plain/certs'))).rejects.toThrow(
      /^Cannot keep certificates in .*plain.certs: ENOTDIR/,
    );
  });
});
