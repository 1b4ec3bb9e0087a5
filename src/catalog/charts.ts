import upstream from './upstream.json' with { type: 'json' };

/**
 * The CoreDNS that each version of CoreDNS's own Helm chart installs, oldest first.
 * Source: index.yaml of coredns/helm, and Chart.yaml for the versions after 1.46.2, of which some are missing.
 */
export const CHART_RELEASES: ReadonlyMap<string, string> = new Map(
  upstream.charts.map(({ version, coredns }) => [version, coredns]),
);
