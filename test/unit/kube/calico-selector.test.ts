import { expect, it } from 'vitest';
import { parseCalicoSelector } from '../../../src/kube/network/calico-selector.js';
import { MAYBE, NO, YES } from '../../../src/kube/network/conditions.js';
import { truthOf } from '../../../src/model/network-policy/peers.js';

const labels = new Map(Object.entries({ app: 'web-1', 'example.com/domain': 'a && b', in: 'x' }));
const peer = { roles: { pod: YES }, labels, hasAllLabels: true };
const parse = (text) => parseCalicoSelector(text, (key, test, values) => ['label', key, test, ...values]);

it.each([
  ['', YES],
  ['all()', YES],
  ['global()', NO],
  [`app=="web-1"`, YES],
  [`tier != 'db'`, YES],
  [`example.com/domain == 'a && b'`, YES],
  [`app in {'api', "web-1",}`, YES],
  [`app not in { 'web-1' }`, NO],
  ['app in {}', NO],
  [`in in {'x'}`, YES],
  [`app starts with 'web' && app ends with "1" && app contains '-'`, YES],
  ['!has( app )', NO],
  ['! !has(app)', YES],
  ['has(app) || has(a) && has(b)', YES],
  ['(has(app) || has(a)) && has(b)', NO],
  ['!(has(a) || has(b))', YES],
  ...[
    `app = 'web'`,
    'app',
    'has(app) &&',
    '(has(app)',
    'has(app))',
    'has(a) has(b)',
    '()',
    '('.repeat(100_000),
  ].map((text) => [text, MAYBE]),
])('reads selector %#', (text, truth) => {
  expect(truthOf(parse(text), { peer, namespace: '' })).toBe(truth);
});
