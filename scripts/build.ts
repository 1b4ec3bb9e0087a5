// Bundles the command into dist. Unbundled, the dependencies take a second to import and double the memory.
import { build } from 'esbuild';

await build({
  entryPoints: { 'coredns-guard': 'src/cli/main.ts' },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
});
