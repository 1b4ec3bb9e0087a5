import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

// A folder of src imports only from its own row and the rows above it.
const LAYERS = [
  ['catalog'],
  ['image', 'corefile'],
  ['policy'],
  ['admission'],
  ['cluster'],
  ['tls', 'audit'],
  ['server', 'cli'],
];
const PURE = new Set(['catalog', 'image', 'corefile', 'policy']);

function importLimits(folder, below) {
  const patterns = [];
  if (below.length > 0) {
    patterns.push({
      regex: `^(\\.\\./)+(${below.join('|')})/`,
      message: `src/${folder} may import only from the layers above it: see ARCHITECTURE.md.`,
    });
  }
  patterns.push({ regex: '^zod$', message: 'Import zod/mini: the full package slows every start.' });
  if (folder !== 'cluster') {
    patterns.push({ regex: '^@kubernetes/', message: 'Only src/cluster imports the Kubernetes client.' });
  }
  if (PURE.has(folder)) {
    patterns.push({
      regex: '^(node:)?(fs|http|https|http2|tls|dns|dgram|child_process|process)(/|$)',
      message: `src/${folder} does no I/O: pass the data in.`,
    });
  }
  return { files: [`src/${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

export default defineConfig(
  { ignores: ['dist/', '.tools/'] },
  js.configs.recommended,
  {
    files: ['{src,scripts,bench}/**/*.ts', 'vitest.config.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      complexity: ['error', { max: 15, variant: 'modified' }],
      'max-depth': ['error', 3],
      'max-params': ['error', 4],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    },
  },
  { files: ['test/**/*.ts'], extends: [tseslint.configs.recommended] },
  LAYERS.flatMap((row, index) => row.map((folder) => importLimits(folder, LAYERS.slice(index + 1).flat()))),
);
