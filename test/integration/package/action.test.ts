// The steps of action.yml, run as a runner would, with a stand-in for GitHub's API.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { parse, stringify } from 'yaml';
import { GUARD_BUNDLE } from '../../../scripts/lab/guard.js';
import { freePort, LOOPBACK } from '../../../scripts/lab/ports.js';
import { run } from '../../../scripts/lab/process.js';
import { program } from '../../../scripts/lab/programs.js';
import { inProject } from '../../../scripts/project-files.js';
import { describeWith } from '../../support/lab-programs.js';
import { repositoryWith } from '../../unit/check/repository.js';
import { folderWith } from '../../unit/check/support.js';

const read = (path) => readFileSync(inProject(path), 'utf8');
const action = parse(read('action.yml'));
const step = (name, options) =>
  run('bash', ['-eo', 'pipefail', '-c', action.runs.steps.find((each) => each.name === name).run], options);

async function check(inputs) {
  const file = 'my clusters/dns.yaml';
  const cwd = repositoryWith(
    { [file]: read('examples/manifests/good.yaml') },
    { [file]: read('examples/manifests/bad.yaml') },
  );
  const temp = folderWith({ output: '', summary: '' });
  const runner = {
    RUNNER_TEMP: temp,
    GITHUB_OUTPUT: join(temp, 'output'),
    GITHUB_STEP_SUMMARY: join(temp, 'summary'),
  };
  const given = {
    PATHS: 'my clusters\n',
    VERSION: '1.32.3',
    POLICY: '',
    BASE: 'main',
    ARGS: '--strict\n--distribution kubeadm',
  };
  const result = await step('Check', {
    cwd,
    env: { ...runner, ...given, ...inputs, GUARD: GUARD_BUNDLE, FORCE_COLOR: '0' },
  });
  const outputs = Object.fromEntries(
    new URLSearchParams(readFileSync(runner.GITHUB_OUTPUT, 'utf8').replaceAll('\n', '&')),
  );
  return { ...result, outputs, summary: readFileSync(runner.GITHUB_STEP_SUMMARY, 'utf8') };
}

it('fails on a denial, and leaves both reports', async () => {
  const { code, stdout, outputs, summary } = await check({});
  expect([code, stdout]).toEqual([1, expect.stringContaining('Denied.')]);
  expect(readFileSync(outputs.sarif, 'utf8')).toContain('"uri": "my%20clusters/dns.yaml"');
  expect(summary).toContain('**Denied** at `my clusters/dns.yaml:47`');
  expect(readFileSync(outputs.markdown, 'utf8')).toBe(summary);
});

it('takes an input as text, and leaves no report of what it could not read', async () => {
  const { code, stderr, outputs } = await check({ PATHS: '$(echo a)', ARGS: '' });
  expect([code, stderr, outputs]).toEqual([2, expect.stringContaining('cannot read $(echo a)'), {}]);
});

it("makes one comment and then edits it, leaving others' alone", async () => {
  const first = '<!-- coredns-guard -->\nfirst';
  const other = (id) => ({
    id,
    body: id === 0 ? first : 'From another job',
    user: { type: id === 0 ? 'User' : 'Bot' },
  });
  const comments = Array.from({ length: 100 }, (_, id) => other(id));
  const port = await freePort();
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://github');
    const page = Number(searchParams.get('page'));
    if (request.headers.authorization !== 'Bearer token') return response.writeHead(403).end();
    if (request.method === 'POST') comments.push({ ...other(comments.length), ...(await json(request)) });
    if (request.method === 'PATCH') Object.assign(comments[pathname.split('/').at(-1)], await json(request));
    response.end(JSON.stringify(comments.slice((page - 1) * 100, page * 100)));
  }).listen(port, LOOPBACK);
  onTestFinished(() => void server.close());
  const comment = (text, GITHUB_TOKEN = 'token') => {
    const REPORT = join(folderWith({ 'a.md': text }), 'a.md');
    const env = {
      GITHUB_API_URL: `http://${LOOPBACK}:${port}`,
      GITHUB_REPOSITORY: 'a/b',
      GITHUB_TOKEN,
      NUMBER: '7',
      REPORT,
    };
    return step('Comment', { cwd: inProject(''), env });
  };
  await comment(first);
  await comment(first.replace('first', 'second'));
  expect(comments.slice(99).map(({ body }) => body)).toEqual([
    'From another job',
    '<!-- coredns-guard -->\nsecond',
  ]);
  expect(comments[0].body).toBe(first);
  expect(await comment(first, 'wrong')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('pull-requests: write'),
  });
});

(await describeWith('actionlint'))('actionlint', () => {
  it("passes the example's use of the action, and the action's own steps", async () => {
    const cwd = repositoryWith({ 'action.yml': read('action.yml') });
    const inputs = Object.fromEntries(Object.keys(action.inputs).map((name) => [name, { type: 'string' }]));
    const workflows = {
      'example.yaml': read('examples/ci/github-actions.yaml').replace(/YOUR-ORG\S+/, './'),
      // It checks the expressions and scripts of workflows only.
      'steps.yaml': stringify({
        on: { workflow_call: { inputs } },
        jobs: { a: { 'runs-on': 'ubuntu-24.04', steps: action.runs.steps } },
      }),
    };
    mkdirSync(join(cwd, '.github/workflows'), { recursive: true });
    for (const [name, text] of Object.entries(workflows))
      writeFileSync(join(cwd, '.github/workflows', name), text);
    expect(await run(await program('actionlint'), [], { cwd })).toMatchObject({ code: 0, stdout: '' });
  });
});
