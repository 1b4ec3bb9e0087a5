// The flags with which the image starts Node. The Dockerfile gives the reasons, and a test holds it to this list.

const OF_ANY_NODE = ['--max-semi-space-size=4', '--heap-growing-percent=30'];
/** Node 20 has no other optimising compiler, and gives freed memory back by itself. */
const SINCE_NODE_24 = ['--no-turbofan', '--no-concurrent-recompilation', '--memory-saver-mode'];

export const IMAGE_NODE_FLAGS = [...OF_ANY_NODE, ...SINCE_NODE_24];

/** Those that suit the running Node. */
export const NODE_FLAGS = parseInt(process.versions.node) >= 24 ? IMAGE_NODE_FLAGS : OF_ANY_NODE;
