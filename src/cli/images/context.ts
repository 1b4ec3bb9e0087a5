// What the commands that ask a registry take from their flags and from the cluster.
import { type ImageReference, parseReference } from '../../image/reference.js';
import { imagesOf } from '../../model/workload.js';
import { type World, worldOf } from '../../model/world.js';
import type { TransportOptions } from '../../registry/transport.js';
import type { Settings } from '../../settings/schema.js';
import { InputError } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';
import { clusterView, type LiveOptions } from '../cluster-view.js';
import { loadSettings } from '../environment.js';
import { warn } from '../output.js';
import { settingsFor } from '../policy.js';

export interface RegistryOptions extends TransportOptions {
  readonly platform?: readonly string[] | undefined;
}

export interface Context {
  readonly settings: Settings;
  readonly world: World | undefined;
  /** Empty where neither the flags nor the nodes name any. */
  readonly platforms: readonly string[];
}

export function contextOf(world: World, { platform }: RegistryOptions): Context {
  // CoreDNS is built for no other system.
  const ofNodes = world.objects
    .ofKind('Node')
    .flatMap(({ operatingSystem = 'linux', architecture }) =>
      operatingSystem === 'linux' && architecture ? `linux/${architecture}` : [],
    );
  return { settings: world.settings, world, platforms: platform ?? [...new Set(ofNodes)].sort() };
}

export async function readWorld(options: LiveOptions): Promise<World> {
  const settings = await settingsFor(options);
  return worldOf(settings, await clusterView(options, settings, { groups: ['placement'] }));
}

/** For a command that can do without a cluster. One that the flags name must still be read. */
export async function contextInReach(options: LiveOptions & RegistryOptions): Promise<Context> {
  const { live, kubeconfig, context, kubernetesVersion, platform } = options;
  if ([live, kubeconfig, context, kubernetesVersion].some(Boolean))
    return contextOf(await readWorld(options), options);
  const alone = { settings: loadSettings(options), world: undefined, platforms: platform ?? [] };
  try {
    return platform ? alone : contextOf(await readWorld(options), options);
  } catch (error) {
    if (error instanceof InputError) return alone;
    throw error;
  }
}

export function warnOfUnknownPlatforms({ platforms }: Context): void {
  if (platforms.length === 0)
    warn('No node was read, so each image is asked for its own platforms. Name yours with --platform.');
}

/** Every image of the workloads that serve DNS, sidecars and NodeLocal DNSCache included. */
export function imagesRunning({ objects, scope, settings }: World): string[] {
  return objects.workloads().flatMap((workload) => {
    const role = scope.roleOf(workload);
    return role === undefined ? [] : imagesOf(workload, role, settings).flatMap(({ text }) => text ?? []);
  });
}

export function referenceGiven(text: string): ImageReference {
  const parsed = parseReference(text);
  if (parsed.ok) return parsed.reference;
  throw new InputError(`${quoted(text)} is not an image's name: ${parsed.fault}. Write it as REGISTRY/PATH.`);
}
