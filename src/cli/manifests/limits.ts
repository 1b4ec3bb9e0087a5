const MIB = 1024 * 1024;

/** A rendered monitoring stack with its CRDs and dashboards is about 6 MiB. */
export const MAX_FILE_BYTES = 32 * MIB;

/** etcd takes 1.5 MiB an object, so only a List comes near. Its tree needs some 100 bytes a character. */
export const MAX_DOCUMENT_LENGTH = 8 * MIB;

/** The most text that the aliases of one file may stand for. */
export const MAX_ALIASED_LENGTH = 4 * MIB;

/** The deepest CRD schemas nest about 40 levels. */
export const MAX_DEPTH = 200;

export const inMebibytes = (size: number): string => `${size / MIB} MiB`;

export const TOO_DEEP = `this is nested more than ${MAX_DEPTH} levels deep, which is the limit. Flatten it.`;
