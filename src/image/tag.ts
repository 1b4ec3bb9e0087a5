export interface VersionTag {
  readonly prefix: 'v' | '';
  /** Three numbers, such as `1.11.4`. */
  readonly version: string;
  /** A vendor's build, such as `-eksbuild.2` or `_vmware.16`. It is not a pre-release. */
  readonly suffix: string;
}

const NUMBER = '(?:0|[1-9][0-9]{0,8})';
const VERSION_TAG = new RegExp(`^(v?)(${NUMBER}\\.${NUMBER}\\.${NUMBER})([-_.][\\w.-]*)?$`);

/** Undefined for a tag that names no version, such as `latest` or `1.11`. */
export function parseVersionTag(tag: string | undefined): VersionTag | undefined {
  const [, prefix, version, suffix = ''] = VERSION_TAG.exec(tag ?? '') ?? [];
  return version === undefined ? undefined : { prefix: prefix === 'v' ? 'v' : '', version, suffix };
}
