import { describe, expect, it } from 'vitest';
import { objectKey } from '../../../src/kube/types.js';
import { collectionKey, wasRead } from '../../../src/kube/was-read.js';
import { decoded, dnsService, named, storeOf } from '../../support/engine.js';

const node = (name, rest = {}) => ({ apiVersion: 'v1', kind: 'Node', metadata: { name }, ...rest });
const service = (namespace, name = 'web') => named(name, dnsService(), namespace);

describe('a store', () => {
  const store = storeOf([node('a'), service('shop'), service('bank')]);

  it('is left alone by an edit, and shares what the edit does not touch', () => {
    const edited = store.with([decoded(service('shop', 'api'))]).without([decoded(service('shop'))]);
    expect(edited.ofKind('Service').map(objectKey)).toEqual(['Service/shop/api', 'Service/bank/web']);
    expect(store.ofKind('Service').map(objectKey)).toEqual(['Service/shop/web', 'Service/bank/web']);
    expect(edited.ofKind('Service', 'bank')).toBe(store.ofKind('Service', 'bank'));
    expect(edited.ofKind('Node')).toBe(store.ofKind('Node'));
  });

  it('tells the surroundings from the rest', () => {
    expect(store.surroundings().all().map(objectKey)).toEqual(['Node/a']);
    expect(store.dnsObjects().map(objectKey)).toEqual(['Service/shop/web', 'Service/bank/web']);
  });
});

describe('a kind counts as read', () => {
  const objects = storeOf([node('a')]);

  it('offline if the input holds an object of it, even one that is then deleted', () => {
    expect(wasRead({ objects: objects.without([decoded(node('a'))]) }, 'Node')).toBe(true);
    expect(wasRead({ objects }, 'NetworkPolicy')).toBe(false);
  });

  it('in a cluster only where it was listed', () => {
    const view = { objects, listed: new Set([collectionKey('NetworkPolicy', 'shop')]) };
    expect(wasRead(view, 'Node')).toBe(false);
    expect(['shop', 'bank', undefined].map((each) => wasRead(view, 'NetworkPolicy', each))).toEqual([
      true,
      false,
      false,
    ]);
  });
});

it('reads a node, and drops a namespace that a tool gave it', () => {
  const status = {
    allocatable: { cpu: '500m', memory: '1Ki' },
    conditions: [{ type: 'Ready', status: 'Unknown' }],
    nodeInfo: { architecture: 'arm64' },
  };
  expect(decoded(named('a', node('a', { status })))).toMatchObject({
    namespace: '',
    architecture: 'arm64',
    isReady: false,
    unschedulable: false,
    allocatable: new Map([
      ['cpu', 0.5],
      ['memory', 1024],
    ]),
  });
});
