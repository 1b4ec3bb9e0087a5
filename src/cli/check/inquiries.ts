// What only the API server or a registry can tell about a change.
import { applyPatch } from 'rfc6902';
import type { Change } from '../../kube/change.js';
import { isWorkload, type Workload } from '../../kube/kinds/index.js';
import { objectKey } from '../../kube/types.js';
import type { FilledField, Finding } from '../../policy/finding.js';
import type { Settings } from '../../settings/schema.js';
import { type CommonOptions, openCluster } from '../environment.js';
import type { RegistryOptions } from '../images/context.js';
import { type Candidate, installerOf, labelOf } from './candidate.js';

export interface InquiryOptions extends CommonOptions, RegistryOptions {
  readonly askRegistry?: boolean;
}

export interface Proposal {
  /** With its empty tags filled. */
  readonly change: Change;
  readonly defaults: readonly FilledField[];
  readonly settings: Settings;
}

/** The webhook cannot know this, so the policy's mode does not soften it. */
export const FROM_REGISTRY = 'asked the registry';

export class Inquiries {
  /** Sentences about what could not be asked. */
  readonly remarks: string[] = [];

  constructor(private readonly options: InquiryOptions) {}

  /** `members` are by key, and `known` is what the rules have found. Throws `InputError`. */
  async about(
    proposal: Proposal,
    members: ReadonlyMap<string, Candidate>,
    known: readonly Finding[],
  ): Promise<Finding[]> {
    const { objects } = proposal.change.cluster;
    const isExplained = ({ place }: Finding) => {
      const workload = members.get(objectKey(place.object))?.write.object;
      const rules = known
        .filter((each) => objectKey(each.place.object) === objectKey(place.object))
        .map(({ rule }) => rule);
      const lacksAccount =
        isWorkload(workload) &&
        !objects.get('ServiceAccount', workload.namespace, workload.pod.serviceAccount);
      return rules.includes('pod-placement') || (lacksAccount && rules.includes('service-account-rbac'));
    };
    const refused = await this.#dryRuns(proposal, members);
    return [...refused.filter((each) => !isExplained(each)), ...(await this.#registries(proposal, members))];
  }

  async #dryRuns(
    { change, defaults, settings }: Proposal,
    members: ReadonlyMap<string, Candidate>,
  ): Promise<readonly Finding[]> {
    const rawOf = (workload: Workload): unknown => {
      const manifest = members.get(objectKey(workload))?.manifest;
      if (manifest === undefined || manifest.installer?.isModelled) return undefined;
      const raw = structuredClone(manifest.value);
      const own = defaults.filter(({ object }) => objectKey(object) === objectKey(workload));
      applyPatch(
        raw,
        own.map(({ path, value }) => ({ op: 'add', path, value })),
      );
      return raw;
    };
    const isLive = change.cluster.listed !== undefined;
    if (!isLive || !change.writes.some(({ object }) => isWorkload(object))) return [];
    const { api } = await openCluster(this.options);
    if (api === undefined) return [];
    try {
      const { checkNextPods } = await import('../next-pod.js');
      const { findings, unchecked } = await checkNextPods(api, change, settings, rawOf);
      this.remarks.push(...unchecked);
      return findings;
    } finally {
      api.close();
    }
  }

  async #registries(
    { change, settings }: Proposal,
    members: ReadonlyMap<string, Candidate>,
  ): Promise<Finding[]> {
    if (!this.options.askRegistry) return [];
    const guessed = [...members.values()].filter(
      (each) => isWorkload(each.write.object) && installerOf(each)?.guessed.length,
    );
    this.remarks.push(
      ...guessed.map(
        (each) => `Asked no registry for ${labelOf(each)}: the files do not give its whole image.`,
      ),
    );
    const keys = new Set(guessed.map(({ write }) => objectKey(write.object)));
    const writes = change.writes.filter(({ object }) => !keys.has(objectKey(object)));
    const { askAboutChange } = await import('../images/introduced.js');
    const asked = await askAboutChange({ ...change, writes }, settings, this.options);
    const denial = {
      rule: 'image-reference',
      identity: FROM_REGISTRY,
      severity: 'deny',
      standingSeverity: 'deny',
      introduced: true,
    } as const;
    return asked.flatMap(({ place, fault }) =>
      fault === undefined ? [] : { ...denial, place, message: fault },
    );
  }
}
