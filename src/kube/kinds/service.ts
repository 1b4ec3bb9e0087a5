import * as z from 'zod/mini';
import { listOfItems, maybe, objectMetadata, optionalText, textMap } from '../fields.js';
import { portSchema } from '../pod-template.js';
import { readFields } from '../read-fields.js';
import { defineKind } from './kind.js';

const schema = z.object({
  metadata: objectMetadata,
  spec: z.object({
    type: optionalText,
    internalTrafficPolicy: optionalText,
    clusterIP: optionalText,
    clusterIPs: listOfItems(z.string()),
    selector: textMap,
    ports: listOfItems(
      z.object({
        name: optionalText,
        protocol: optionalText,
        port: z.number(),
        targetPort: maybe(portSchema),
      }),
    ),
  }),
});

export const serviceKind = defineKind({
  group: '',
  version: 'v1',
  resource: 'services',
  judgedParts: [['spec']],
  decode(raw) {
    const { metadata, spec } = readFields(schema, raw);
    const clusterIPs = spec.clusterIP === undefined ? spec.clusterIPs : [spec.clusterIP, ...spec.clusterIPs];
    const ports = spec.ports.map(({ name, protocol = 'TCP', port, targetPort = 0 }) => ({
      name,
      protocol,
      port,
      // Go clients write an unset one as 0 (SetDefaults_Service in pkg/apis/core/v1/defaults.go).
      targetPort: targetPort === 0 || targetPort === '' ? port : targetPort,
    }));
    return {
      metadata,
      clusterIPs,
      selector: spec.selector,
      ports,
      isExternalName: spec.type === 'ExternalName',
      isExposed: spec.type === 'LoadBalancer' || spec.type === 'NodePort',
      staysOnNode: spec.internalTrafficPolicy === 'Local',
    };
  },
});
