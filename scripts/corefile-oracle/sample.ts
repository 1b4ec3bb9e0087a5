// A Corefile with its surroundings, in the form that both the analyser and a real CoreDNS are given.
import { posix } from 'node:path';
import { analyseCorefile } from '../../src/corefile/analyse.js';
import type { PodView } from '../../src/corefile/pod-view.js';
import type { Problem } from '../../src/corefile/types.js';

export const COREFILE_PATH = '/etc/coredns/Corefile';

export interface Sample {
  readonly corefile: string;
  /** By absolute path. */
  readonly files?: Readonly<Record<string, string>>;
  readonly env?: Readonly<Record<string, string>>;
}

/** Every file that the sample's pod has. */
export function filesOf(sample: Sample): Map<string, string> {
  return new Map([
    // A documentation address: a loopback one would be CoreDNS itself, and trip the loop plugin.
    ['/etc/resolv.conf', 'nameserver 192.0.2.53\nsearch example.test\n'],
    ['/etc/hosts', '127.0.0.1 localhost\n'],
    [COREFILE_PATH, sample.corefile],
    ...Object.entries(sample.files ?? {}),
  ]);
}

/** A pod in which everything is known: what the sample does not name is missing or unset. */
export function podOf(sample: Sample): PodView {
  const files = filesOf(sample);
  const env = new Map(Object.entries(sample.env ?? {}));
  const namesIn = (directory: string) => {
    const prefix = posix.join(directory, '/');
    const inside = [...files.keys()].filter((path) => path.startsWith(prefix));
    return [...new Set(inside.map((path) => path.slice(prefix.length).split('/')[0] ?? ''))];
  };
  return {
    read(path) {
      const text = files.get(path);
      if (text !== undefined) return { kind: 'file', text };
      return { kind: namesIn(path).length > 0 ? 'directory' : 'missing' };
    },
    list: (directory) => ({ names: namesIn(directory), complete: true }),
    env: (name) => env.get(name) ?? '',
    workingDirectory: '/',
    defaultPort: 53,
  };
}

export function denies({ kind }: Problem): boolean {
  return kind === 'syntax' || kind === 'version' || kind === 'missing-import';
}

export function problemsOf(sample: Sample, version: string): readonly Problem[] {
  const request = { path: COREFILE_PATH, text: sample.corefile, version, extraPlugins: [] };
  return analyseCorefile(request, podOf(sample)).problems;
}
