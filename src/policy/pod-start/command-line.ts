// The flags that CoreDNS takes.
import { LIBRARY_FLAGS, OWN_FLAGS, PORT_FLAGS } from '../../catalog/coredns-image.js';
import { MAX_PORT } from '../../go/net.js';
import { isWrapped } from '../../model/process.js';
import type { DnsPod } from '../../model/server.js';
import { quoted } from '../../text/printable.js';
import type { Fault } from '../rule.js';
import { flagFaults, flagsOf } from './go-flags.js';
import { ifBuiltLikeStock } from './stock-image.js';

/** Go also takes the name of a service for a port. `domain` is the one that means DNS. */
function portFault(name: string, value: string): string | undefined {
  if (!PORT_FLAGS.includes(name) || value === 'domain') return undefined;
  if (/^\+?\d+$/.test(value) && Number(value) <= MAX_PORT) return undefined;
  return `-${name} is ${quoted(value)}, which CoreDNS cannot listen on. Give a port number from 1 to ${MAX_PORT}.`;
}

export function commandLineFaults(pod: DnsPod): Fault[] {
  const { container, image, corefile } = pod;
  if (isWrapped(container)) return [];
  // The port is only looked at for a server block that names none.
  const usesPort = corefile?.blocks.some(({ keys }) =>
    keys.some(({ word, scheme }) => scheme === 'dns' && !/:\d+$/.test(word.text)),
  );
  return flagFaults(pod, {
    name: 'CoreDNS',
    version: image.version,
    flags: flagsOf(OWN_FLAGS, image.version),
    unlisted: flagsOf(LIBRARY_FLAGS, image.version),
    valueFault: (name, value) => (usesPort ? portFault(name, value) : undefined),
  }).map((fault) => ifBuiltLikeStock(pod, fault));
}
