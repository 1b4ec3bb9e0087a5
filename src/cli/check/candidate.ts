import type { ClusterView, Write } from '../../kube/change.js';
import { withoutManagers } from '../../kube/edited.js';
import { NO_METADATA, pointerTo } from '../../kube/fields.js';
import type { ConfigMap } from '../../kube/kinds/index.js';
import type { Place } from '../../kube/place.js';
import { objectKey } from '../../kube/types.js';
import type { DecodedManifest } from '../../manifests/decode.js';
import { type FileLocation, locateInFile, nodeAt, wholeLine } from '../../manifests/locate.js';
import type { Installer, Manifest } from '../../manifests/manifest.js';
import type { Source } from '../../manifests/source.js';
import { COREFILE_KEY } from '../../model/corefile.js';
import type { Scope } from '../../model/scope.js';
import { printable } from '../../text/printable.js';

/** A write that the input proposes, with the way back to its file. */
export interface Candidate {
  readonly file: string;
  readonly write: Write;
  /** The object is not written but deleted. */
  readonly isDeleted?: boolean;
  /** It is applied with the others, but not judged. */
  readonly isContext?: boolean;
  /** It is judged, but shows in the report only if something is found in it. */
  readonly isQuiet?: boolean;
  readonly locate: (place: Pick<Place, 'path' | 'line'>) => FileLocation;
  /** A bare Corefile has none. */
  readonly manifest?: Manifest;
}

export const installerOf = ({ manifest }: Candidate): Installer | undefined => manifest?.installer;

/** The object that the user wrote. */
export const labelOf = (candidate: Candidate): string =>
  printable(objectKey(installerOf(candidate)?.manifest.id ?? candidate.write.object));

export function manifestCandidate({ manifest, object }: DecodedManifest): Candidate {
  return {
    file: manifest.source.file,
    write: { object: withoutManagers(object), origin: 'manifest' },
    manifest,
    locate({ path, line }) {
      // The engine sees binaryData as part of data.
      const binary = path.replace(/^\/data\//, '/binaryData/');
      const isBinary = binary !== path && nodeAt(manifest, binary).node !== undefined;
      return isBinary ? locateInFile(manifest, binary) : locateInFile(manifest, path, line);
    },
  };
}

/** A bare Corefile stands for the first target's ConfigMap, whose other keys stay as they are. */
export function corefileCandidate(
  source: Source,
  { targets: [target] }: Scope,
  cluster: ClusterView,
): Candidate {
  if (target === undefined) throw new Error('the scope has no target');
  const { namespace, name } = target;
  const live = cluster.objects.get('ConfigMap', namespace, name);
  const object: ConfigMap = {
    kind: 'ConfigMap',
    namespace,
    name,
    metadata: NO_METADATA,
    files: new Map(live?.files).set(COREFILE_KEY, source.text),
  };
  return {
    file: source.file,
    write: { object, origin: 'corefile' },
    locate: ({ path, line }) =>
      path === pointerTo('data', COREFILE_KEY) && line !== undefined && line > 0
        ? { file: source.file, ...wholeLine(source, line) }
        : { file: source.file, line: 1, excerpt: '' },
  };
}
