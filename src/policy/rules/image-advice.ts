// What the image rules share.
import { findUnpublished } from '../../image/publication.js';
import { referenceOf } from '../../image/reference.js';
import type { Spelling } from '../../image/spelling.js';
import type { ImageUse } from '../../model/image-use.js';
import type { World } from '../../model/world.js';
import { quoted } from '../../text/printable.js';
import { defaultImage, standInsFor } from '../../versions/default-image.js';

export function describeImage({ text = '', holder, setIn }: ImageUse): string {
  return `Image ${quoted(text)}${setIn ? `, which ${holder} implies,` : ` of ${holder}`}`;
}

/** For a fault of the version, which a rebuild or a move to a mirror inherits. */
export const versionIdentity = ({ version, reference, identity }: ImageUse): string =>
  version ?? reference?.digest ?? reference?.tag ?? identity;

/** The resolved default, in the written repository where that one will do, or what stands in for it there. */
export function suggestImage({ reference }: ImageUse, { settings, resolution }: World): Spelling {
  const exists = reference && findUnpublished({ ...reference, tag: undefined }) === undefined;
  const spelling = defaultImage(settings, resolution, exists ? reference : undefined);
  if (spelling.kind !== 'spelled') return spelling;
  const [image = spelling.image] = standInsFor(spelling.image, settings, resolution);
  return { kind: 'spelled', image, tag: referenceOf(image)?.tag ?? spelling.tag };
}
