const MIB = 1024 * 1024;

/** A rendered monitoring stack with its CRDs and dashboards is about 6 MiB. */
export const MAX_FILE_BYTES = 32 * MIB;

/** Memory follows tokens, not bytes. Only a List comes near: this is about 150,000 lines of kubectl's output. */
export const MAX_DOCUMENT_TOKENS = 1_000_000;

/** The most text that the aliases of one file may stand for. */
export const MAX_ALIASED_LENGTH = 4 * MIB;

/** The deepest CRD schemas nest about 40 levels. */
export const MAX_DEPTH = 200;

export const inMebibytes = (size: number): string => `${size / MIB} MiB`;

export const TOO_DEEP = `this is nested more than ${MAX_DEPTH} levels deep, which is the limit. Flatten it.`;

export const TOO_LONG = `this document has over ${MAX_DOCUMENT_TOKENS} YAML tokens, which is the limit. Split it, or keep only the CoreDNS objects.`;

/** For one run of kustomize, helm or git. A build may have to clone a remote base. */
export const MAX_RUN_SECONDS = 60;
