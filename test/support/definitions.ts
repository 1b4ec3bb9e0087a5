import { apiKindOf, KINDS } from '../../src/kube/kinds/index.js';

/** A CRD for a row of the table of kinds, which takes any fields. */
export function definitionOf(kind) {
  const { group, version, resource, isClusterScoped } = KINDS[kind];
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${resource}.${group}` },
    spec: {
      group,
      scope: isClusterScoped ? 'Cluster' : 'Namespaced',
      names: { kind: apiKindOf(kind), plural: resource },
      versions: [{ name: version, served: true, storage: true, schema }],
    },
  };
}
