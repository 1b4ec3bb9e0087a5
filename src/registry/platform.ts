// A platform is OS/ARCHITECTURE[/VARIANT], as `docker --platform` takes it.

/** These variants are what their architecture means without one (containerd/platforms, database.go). */
export const normalisePlatform = (platform: string): string =>
  platform.replace(/(?<=\/arm64)\/v8$|(?<=\/amd64)\/v1$/, '');

/** A side that names no variant takes any. */
export const serves = (held: string, wanted: string): boolean =>
  held === wanted || held.startsWith(`${wanted}/`) || wanted.startsWith(`${held}/`);
