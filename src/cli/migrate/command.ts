import { NEWEST_MINOR } from '../../catalog/kubeadm.js';
import { readLimited } from '../../manifests/files.js';
import { Source } from '../../manifests/source.js';
import { worldOf } from '../../model/world.js';
import type { Settings } from '../../settings/schema.js';
import { unifiedDiff } from '../../text/diff.js';
import { InputError } from '../../text/errors.js';
import { printable } from '../../text/printable.js';
import { isFailure, labelOf, migrateConfigMaps, type Remark } from '../../upgrade/config-maps.js';
import { KUBE_DNS_CONFIG_MAP } from '../../upgrade/kube-dns/translate.js';
import {
  type CommonOptions,
  corednsVersionFlag,
  kubernetesVersionFlag,
  offlineView,
  openCluster,
  readCluster,
  readFromCluster,
} from '../environment.js';
import { EXIT, type ExitStatus } from '../exit.js';
import { warn } from '../output.js';
import { settingsFor } from '../policy.js';
import { decodeReversibly } from './encoding.js';
import { downloadConfigMaps } from './from-cluster.js';
import { type Job, type MigratedText, targetOf } from './job.js';
import { fromKubeDns } from './kube-dns.js';
import { rewrite, rewriteManifest } from './rewrite.js';

export interface MigrateOptions extends CommonOptions {
  readonly corednsVersion?: string;
  readonly fromKubeDns?: boolean;
  readonly diff?: boolean;
}

interface MigratedFile extends MigratedText {
  readonly source: Source;
  readonly output: Buffer | string;
}

type OfflineJob = Omit<Job, 'cluster'>;

const LABELS: Readonly<Record<Remark['kind'], string>> = {
  change: 'changed',
  loss: 'MEANING LOST',
  obstacle: 'NOT MIGRATED',
  warning: 'warning',
};

/** With the version given, a cluster has nothing to add, and any Kubernetes serves. */
function clusterFor(options: MigrateOptions, settings: Settings) {
  if (options.corednsVersion === undefined) return readCluster(options, settings, { groups: [] });
  return offlineView(
    kubernetesVersionFlag('--kubernetes-version', options.kubernetesVersion ?? `1.${NEWEST_MINOR}`),
  );
}

async function migrateFile(
  file: string,
  options: MigrateOptions,
  request: OfflineJob,
): Promise<MigratedFile> {
  const { text, encode } = decodeReversibly(await readLimited(file));
  const source = new Source(file, text);
  const job = { ...request, cluster: await clusterFor(options, request.settings) };
  const outcome = options.fromKubeDns ? fromKubeDns(source, job) : rewrite(source, job);
  return { ...outcome, source, output: options.fromKubeDns ? outcome.text : encode(outcome.text) };
}

async function migrateCluster(options: MigrateOptions, request: OfflineJob): Promise<MigratedFile> {
  const target = await openCluster(options);
  const { api } = target;
  if (api === undefined) {
    throw new InputError(
      'there is nothing to migrate: name a file, or add --kubeconfig to read the cluster.',
    );
  }
  try {
    const job = { ...request, cluster: await readFromCluster(target, request.settings, { groups: [] }) };
    const { version } = targetOf(job, []);
    const ids = options.fromKubeDns
      ? [KUBE_DNS_CONFIG_MAP]
      : migrateConfigMaps(worldOf(job.settings, job.cluster), { version, keys: 'all' }).configMaps;
    if (ids.length === 0) {
      throw new InputError(
        'the cluster holds no Corefile. Set targets in the policy, or add --from-kube-dns if it runs kube-dns.',
      );
    }
    const source = await downloadConfigMaps(api, ids);
    const workloads = job.cluster.objects.workloads();
    const outcome = options.fromKubeDns ? fromKubeDns(source, job) : rewriteManifest(source, job, workloads);
    // Nobody has the text that the lines would be counted in.
    const remarks = outcome.remarks.map((remark) => ({ ...remark, place: labelOf(remark) }));
    return { ...outcome, remarks, source, output: outcome.text };
  } finally {
    api.close();
  }
}

function summary({ target, remarks, text, source }: MigratedFile): string {
  const goal = `CoreDNS ${target.version} (${target.reason})`;
  if (remarks.some(({ kind }) => kind === 'obstacle')) return `Not ready for ${goal}.`;
  if (remarks.some(isFailure))
    return `Rewritten for ${goal}, but meaning is lost. Review it before you apply it.`;
  return text === source.text ? `Nothing to change for ${goal}.` : `Rewritten for ${goal}.`;
}

/** A diff is for reading, so nothing in it may steer a terminal. Tabs and line ends stay. */
const shownDiff = ({ file, text }: Source, migrated: string): string =>
  unifiedDiff(printable(file), text, migrated).replace(/(?:[^\t\r\n]|\r(?!\n))+/g, (run) =>
    printable(run, Infinity),
  );

export async function migrate(file: string | undefined, options: MigrateOptions): Promise<ExitStatus> {
  const request = {
    settings: await settingsFor(options, options.corednsVersion === undefined),
    corednsVersion: corednsVersionFlag(options.corednsVersion),
  };
  const result = await (file === undefined
    ? migrateCluster(options, request)
    : migrateFile(file, options, request));
  const { source, text, output, target, remarks } = result;

  process.stdout.write(options.diff ? shownDiff(source, text) : output);
  target.warnings.forEach(warn);
  const lines = remarks.map(({ place, kind, message }) => `${place}: ${LABELS[kind]}: ${message}`);
  process.stderr.write(`${[...lines, summary(result)].join('\n')}\n`);
  return remarks.some(isFailure) ? EXIT.denied : EXIT.fine;
}
