// Source: coredns/coredns, plugin/kubernetes at its tags.

export interface ApiNeed {
  readonly corednsSince: string;
  readonly api: string;
  readonly servedFromMinor: number;
}

export const API_NEEDS: readonly ApiNeed[] = [
  { corednsSince: '1.11.0', api: 'discovery.k8s.io/v1', servedFromMinor: 21 },
];

/** When CoreDNS watches EndpointSlices in place of Endpoints. */
export const ENDPOINT_SLICES = {
  corednsSince: '1.8.1',
  fromMinor: 19,
  /** Before this, CoreDNS knows only v1beta1 and falls back to Endpoints where that is gone. */
  v1CorednsSince: '1.8.4',
  v1beta1RemovedInMinor: 25,
} as const;
