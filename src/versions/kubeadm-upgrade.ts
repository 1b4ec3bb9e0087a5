import gt from 'semver/functions/gt.js';
import { kubeadmRow, newestMinorOf, UNKNOWN_TO_KUBEADM_MIGRATION } from '../catalog/kubeadm.js';
import { parseVersionTag } from '../image/tag.js';
import { quoted } from '../text/printable.js';
import type { Resolution } from './resolve.js';

export function whyKubeadmStops(
  version: string,
  tag: string | undefined,
  resolution: Resolution,
): string | undefined {
  const { kubernetes, upcoming, kubeadmRows } = resolution;
  if (tag === undefined) return 'an image without a tag';
  if (parseVersionTag(tag)?.suffix) return `the suffix of ${quoted(tag)}`;
  if (UNKNOWN_TO_KUBEADM_MIGRATION.includes(version))
    return `CoreDNS ${version}, which its migration library lacks`;
  const own = upcoming?.version ?? kubeadmRow(kubernetes, kubeadmRows).coredns;
  if (kubernetes.minor > newestMinorOf(kubeadmRows) || !gt(version, own)) return undefined;
  return `CoreDNS ${version} while that is newer than its own (${own} for Kubernetes ${kubernetes.text})`;
}
