import type { KubeObject } from './kinds/index.js';

/** The cache keeps a decoded object for as long as its resourceVersion, so identity tells whether it has changed. */
export const areSameObjects = (a: readonly KubeObject[], b: readonly KubeObject[]): boolean =>
  a === b || (a.length === b.length && a.every((object, index) => object === b[index]));
