// A pod as a client of DNS. The guard watches none: they come from files, and from `explain --pod`.
import * as z from 'zod/mini';
import { listOfItems, maybe, NO_METADATA, optionalText, textMap } from '../fields.js';
import { readFields } from '../read-fields.js';
import { defineKind } from './kind.js';

const schema = z.object({
  metadata: z.object({ labels: textMap }),
  spec: z.prefault(
    z.object({
      serviceAccountName: optionalText,
      hostNetwork: maybe(z.boolean()),
      dnsPolicy: optionalText,
      dnsConfig: maybe(z.object({ nameservers: listOfItems(z.string()) })),
    }),
    {},
  ),
  status: maybe(z.object({ podIP: optionalText })),
});

export const podKind = defineKind({
  group: '',
  version: 'v1',
  resource: 'pods',
  decode(raw) {
    const { metadata, spec, status } = readFields(schema, raw);
    const {
      serviceAccountName = 'default',
      hostNetwork = false,
      dnsPolicy = 'ClusterFirst',
      dnsConfig,
    } = spec;
    const pod = { labels: metadata.labels, serviceAccount: serviceAccountName, hostNetwork, dnsPolicy };
    return {
      metadata: NO_METADATA,
      pod: { ...pod, nameservers: dnsConfig?.nameservers ?? [] },
      address: status?.podIP,
    };
  },
});
