export interface KnownFault {
  readonly coredns: string;
  readonly fault: string;
  readonly fixedIn: string;
  /** `on-move` suits a release that is some installer's default, where a standing warning is noise. */
  readonly mention: 'always' | 'on-move';
  readonly source: string;
}

export const KNOWN_FAULTS: readonly KnownFault[] = [
  {
    coredns: '1.5.0',
    fault: 'loses its readiness listener whenever it reloads the Corefile',
    fixedIn: '1.5.1',
    mention: 'always',
    source: 'coredns/coredns#3387',
  },
  {
    coredns: '1.12.0',
    fault: 'does not publish not-ready endpoints, which some StatefulSets need to form a cluster',
    fixedIn: '1.12.1',
    mention: 'on-move',
    source: 'rancher/rke2#7985',
  },
];
