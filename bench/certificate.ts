import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { openCertificateSource } from '../src/tls/open-source.js';

export interface Certificate {
  readonly cert: string;
  readonly key: string;
  readonly certFile: string;
  readonly keyFile: string;
  readonly ca: string;
}

/** The kind that the guard makes for itself, so that every server does the same TLS work. */
export async function localCertificate(directory: string): Promise<Certificate> {
  const source = openCertificateSource(
    { kind: 'local', directory },
    { api: undefined, log: pino({ level: 'silent' }) },
  );
  const { cert, key } = await source.start(() => undefined);
  const [certFile, keyFile] = [join(directory, 'localhost.crt'), join(directory, 'localhost.key')];
  return { cert, key, certFile, keyFile, ca: readFileSync(join(directory, 'ca.crt'), 'utf8') };
}
