import { expect, it } from 'vitest';
import { podCorefile } from '../../../src/model/pod-corefile.js';

const MINUTE = 60_000;
const WRITTEN = 100 * MINUTE;
const STORED = { hashes: ['new'], writtenAt: WRITTEN, cannotStart: false, hasReload: true, isSubPath: false };
const loaded = (hash, at = 0) => ({ isWhole: true, loaded: { hash, at } });
const failed = (at, isParseError = false) => ({
  ...loaded('old'),
  failed: { error: 'no', at, isParseError },
});
const UNHASHED = { hashes: undefined };
const ROTATED = { isWhole: false };

it.each([
  ['the stored hash', { log: loaded('new') }, 'loaded'],
  [
    'the stored hash, and a failure on another Corefile since',
    { log: { ...failed(WRITTEN), ...loaded('new') } },
    'loaded',
  ],
  ['another hash', { log: loaded('old') }, 'waiting'],
  ['another hash, though the pod is young', { log: loaded('old'), createdAt: WRITTEN + 1 }, 'waiting'],
  ['a failure after the write', { log: failed(WRITTEN + 1) }, 'refused'],
  ['a failure before the write', { log: failed(WRITTEN - 1) }, 'waiting'],
  [
    'a failure before the write, and no reload long after it',
    { log: failed(WRITTEN - 1), minutes: 4 },
    'refused',
  ],
  ['a parse error, though the stored Corefile parses', { log: failed(WRITTEN + 1, true) }, 'waiting'],
  [
    'a parse error in the stored Corefile',
    { log: failed(WRITTEN + 1, true), stored: { hashes: [] } },
    'refused',
  ],
  ['a subPath mount', { log: loaded('old'), stored: { isSubPath: true } }, 'needs-restart'],
  ['no reload in the running Corefile', { log: { isWhole: true } }, 'needs-restart'],
  ['no reload, in a young pod', { log: { isWhole: true }, createdAt: WRITTEN }, 'loaded'],
  [
    'a reload after the write of a Corefile with unseen parts',
    { log: loaded('any', WRITTEN + 1), stored: UNHASHED },
    'loaded',
  ],
  ['no reload yet of such a Corefile', { log: loaded('any'), stored: UNHASHED }, 'waiting'],
  [
    'no reload, and a restart just after the write',
    { log: { isWhole: true }, startedAt: WRITTEN + 1 },
    'needs-restart',
  ],
  ['no reload, and a restart long after it', { log: { isWhole: true }, startedAt: 2 * WRITTEN }, 'loaded'],
  ['a rotated log, soon after the write', { log: ROTATED }, 'waiting'],
  ['a rotated log, long after the write', { log: ROTATED, minutes: 4 }, 'unknown'],
  ['a log that is closed to the user', { log: '403', minutes: 4 }, 'unknown'],
  [
    'no time of the write and no hash',
    { log: { isWhole: true }, stored: { writtenAt: undefined } },
    'unknown',
  ],
])('a pod with %s', (_, { log, stored, createdAt = 0, startedAt = 0, minutes = 1 }, state) => {
  expect(
    podCorefile({ ...STORED, ...stored }, { createdAt, startedAt }, log, WRITTEN + minutes * MINUTE).state,
  ).toBe(state);
});
