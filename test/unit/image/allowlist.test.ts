import { describe, expect, it } from 'vitest';
import { isAllowed, parseAllowEntry } from '../../../src/image/allowlist.js';
import { referenceOf } from '../../../src/image/reference.js';
import { DIGEST, OTHER_DIGEST } from '../../support/engine.js';

describe('the allowlist', () => {
  it.each([
    ['m.example.com', 'm.example.com/any/coredns:1', true],
    ['m.example.com', 'm.example.com.other.test/coredns:1', false],
    ['m.example.com', 'm.example.com:5000/coredns:1', false],
    ['m.example.com:5000', 'M.example.com:5000/coredns:1', true],
    ['[::1]:5000', '[::1]:5000/coredns:1', true],
    ['m.example.com/k8s/', 'm.example.com/k8s/a/coredns:1', true],
    ['m.example.com/k8s/', 'm.example.com/k8s-other/coredns:1', false],
    ['m.example.com/k8s/', 'm.example.com/k8s:1', false],
    ['m.example.com/k8s', 'm.example.com/k8s/coredns:1', false],
    ['m.example.com/k8s/coredns', `m.example.com/k8s/coredns:1@${DIGEST}`, true],
    ['docker.io', 'coredns/coredns:1', true],
    ['docker.io/', 'busybox', true],
    ['coredns/', 'index.docker.io/coredns/coredns:1', true],
    ['coredns/', 'coredns:1', false],
    ['busybox', 'docker.io/library/busybox:1', true],
    ['a.b/c:1', 'a.b/c:1', true],
    ['a.b/c:1', 'a.b/c:2', false],
    ['a.b/c:1', `a.b/c:1@${DIGEST}`, false],
    [`a.b/c@${DIGEST}`, `a.b/c:1@${DIGEST}`, true],
    [`a.b/c@${DIGEST}`, 'a.b/c', false],
    [`a.b/c:1@${DIGEST}`, 'a.b/c:1', true],
    [`a.b/c:1@${DIGEST}`, `a.b/c@${DIGEST}`, true],
    [`a.b/c:1@${DIGEST}`, `a.b/c:2@${DIGEST}`, false],
    [`a.b/c:1@${DIGEST}`, `a.b/c:1@${OTHER_DIGEST}`, false],
  ])('%s admits %s: %s', (entry, image, expected) => {
    expect(isAllowed([parseAllowEntry(entry).entry], referenceOf(image))).toBe(expected);
  });

  it('allows everything when empty', () => {
    expect(isAllowed([], referenceOf('anything'))).toBe(true);
  });
});
