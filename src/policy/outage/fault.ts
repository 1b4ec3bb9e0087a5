import type { Place } from '../../kube/place.js';
import type { ObjectId } from '../../kube/types.js';
import { printable } from '../../text/printable.js';
import { shellWord } from '../../text/shell.js';
import type { Fault } from '../rule.js';

export const labelOf = ({ kind, namespace, name }: ObjectId): string =>
  `${kind} ${printable(`${namespace}/${name}`)}`;

/** `cause` completes "DNS is down:", and ends with the fix. */
export const outageAt = (place: Place, cause: string): Fault => ({
  identity: 'outage',
  place,
  message: `DNS is down: ${cause}`,
});

export const outage = (object: ObjectId, cause: string): Fault => outageAt({ object, path: '' }, cause);

export const RESTORE = 'To go back to the last state that served, run "coredns-guard restore".';

/** A whole command, in quotes. */
export const kubectlIn = ({ namespace }: ObjectId, words: string): string =>
  `"kubectl ${['-n', namespace, ...words.split(' ')].map(shellWord).join(' ')}"`;
