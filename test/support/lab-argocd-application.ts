// An Argo CD Application like the example's, that follows a Git repository of its own.
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { onTestFinished } from 'vitest';
import { parse } from 'yaml';
import type { ControlPlane } from '../../scripts/lab/control-plane.js';
import { mustRun } from '../../scripts/lab/process.js';
import { waitFor } from '../../scripts/lab/wait.js';

const EXAMPLE = new URL('../../examples/gitops/argocd-application.yaml', import.meta.url);
const APPLICATIONS = '/apis/argoproj.io/v1alpha1/namespaces/argocd/applications';
const REFRESH = 'argocd.argoproj.io/refresh';
const GIT_ENV = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };

/** Lives until the end of the test. Without `serverSideDiff` it lacks the example's annotation. */
export async function createApplication(
  plane: ControlPlane,
  objects: object[],
  { serverSideDiff = true } = {},
) {
  const folder = mkdtempSync(plane.file('repository-'));
  const git = (...args: string[]) => mustRun('git', ['-C', folder, ...args], { env: GIT_ENV });

  async function commit(next: object[]) {
    next.forEach((object, index) => writeFileSync(join(folder, `${index}.json`), JSON.stringify(object)));
    await git('add', '.');
    await git(
      '-c',
      'user.name=lab',
      '-c',
      'user.email=lab@example.com',
      'commit',
      '--message=Change CoreDNS',
    );
    return (await git('rev-parse', 'HEAD')).trim();
  }

  await git('init', '--initial-branch=main');
  let head = await commit(objects);

  const body = parse(readFileSync(EXAMPLE, 'utf8'));
  body.metadata.name = folder.slice(folder.lastIndexOf('repository-')).toLowerCase();
  Object.assign(body.spec.source, { repoURL: pathToFileURL(folder).href, path: '.' });
  if (!serverSideDiff) delete body.metadata.annotations;
  const path = `${APPLICATIONS}/${body.metadata.name}`;
  await plane.mustRequest(APPLICATIONS, { method: 'POST', body });
  onTestFinished(async () => void (await plane.mustRequest(path, { method: 'DELETE' })));

  /** Waits until Argo CD has compared the newest commit and its status meets the condition. */
  async function until(what: string, condition: (status) => unknown) {
    let last;
    try {
      return await waitFor(`Argo CD to report ${what}`, async () => {
        last = await plane.mustRequest(path);
        const current = last.status?.sync?.revision === head && !last.metadata.annotations?.[REFRESH];
        return Boolean(current && condition(last.status)) && last.status;
      });
    } catch (error) {
      throw new Error(`${error.message} Its status was ${JSON.stringify(last?.status)}`, { cause: error });
    }
  }

  /** Makes Argo CD fetch and compare now, past all of its caches. */
  async function refresh() {
    await plane.mergePatch(path, { metadata: { annotations: { [REFRESH]: 'hard' } } });
  }

  return {
    until,
    refresh,
    synced: () =>
      until('a finished sync', ({ sync, operationState }) => {
        const done = operationState?.phase === 'Succeeded' && operationState.syncResult.revision === head;
        return done && sync.status === 'Synced';
      }),
    async push(next: object[]) {
      head = await commit(next);
      await refresh();
    },
  };
}
