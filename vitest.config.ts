import { defineConfig } from 'vitest/config';
import { isLongRun } from './test/support/long-run.js';

const MINUTE = 60_000;

/** These would take CI past 15 minutes on a slow machine. Beside each is the quick suite that is closest to it. */
const LONG_RUN_ONLY = [
  'audit/restore', // node/changes
  'chart/old-clusters', // chart/guard-down
  'control-plane/api-faults', // control-plane/watches
  'control-plane/cluster-upgrade', // control-plane/kubeadm
  'control-plane/controllers', // control-plane/argocd
  'control-plane/incidents', // unit/policy/incidents
  'package/git-url', // package/bundle
  'tls/replicas', // unit/tls/secret-source
  'upgrade/apply-plan', // upgrade/commands
].map((name) => `test/integration/${name}.test.ts`);

export default defineConfig({
  test: {
    // Each integration file starts real servers; more than two at once starve a small CI machine.
    maxWorkers: 2,
    // A third of the CPU that kube-apiserver takes to start goes to Go's garbage collector.
    env: { GOGC: '400' },
    projects: [
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], testTimeout: MINUTE, isolate: false } },
      {
        test: {
          name: 'integration',
          include: ['test/{integration,release}/**/*.test.ts'],
          exclude: isLongRun ? [] : LONG_RUN_ONLY,
          testTimeout: 3 * MINUTE,
          hookTimeout: 5 * MINUTE,
        },
      },
      {
        test: {
          name: 'node',
          include: ['test/node/**/*.test.ts'],
          exclude: isLongRun ? [] : ['test/node/getting-started.test.ts'], // chart
          testTimeout: 5 * MINUTE,
          hookTimeout: 10 * MINUTE,
        },
      },
    ],
  },
});
