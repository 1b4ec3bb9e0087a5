import js from '@eslint/js';
import vitest from '@vitest/eslint-plugin';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

// Besides expect, the helpers that assert for a test.
const ASSERTIONS = [
  'expect*',
  '**.expect*',
  'fc.assert',
  '**.beginsWith',
  '*AndRepair',
  'lockAndPull',
  'hideAndRestart',
  'underSteadyWrites',
];

export default defineConfig(
  { ignores: ['dist/', '.tools/'] },
  js.configs.recommended,
  { files: ['**/*.cjs'], languageOptions: { globals: { exports: 'readonly', require: 'readonly' } } },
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
  {
    files: ['test/**/*.ts'],
    extends: [tseslint.configs.recommended],
    plugins: { vitest },
    rules: {
      'vitest/expect-expect': ['error', { assertFunctionNames: ASSERTIONS }],
    },
  },
  {
    files: ['src/**/*.ts'],
    rules: {
      'no-restricted-imports': [
        'error',
        { name: 'zod', message: 'Import zod/mini: the full package slows every start.' },
      ],
    },
  },
);
