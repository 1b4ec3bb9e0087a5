import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { GUARD_BUNDLE } from '../../../scripts/lab/guard.js';
import { mustRun, run } from '../../../scripts/lab/process.js';
import { program } from '../../../scripts/lab/programs.js';
import { describeWith } from '../../support/lab-programs.js';
import { git, repositoryWith } from '../../unit/check/repository.js';
import { folderWith, lineOf, NEEDS_1_6_8 } from '../../unit/check/support.js';

const OFFLINE = ['--kubernetes-version', '1.32.3'];
const BAD = 'examples/manifests/bad.yaml';
const CHART = 'test/fixtures/check/chart';
const env = { KUBECONFIG: '/nonexistent/kubeconfig', KUBERNETES_SERVICE_HOST: undefined, FORCE_COLOR: '0' };

const check = (args, input?) => run(process.execPath, [GUARD_BUNDLE, 'check', ...args], { input, env });

describe('the built command', () => {
  it('exits 1 on a denial, and prints what the docs show', async () => {
    const { code, stdout } = await check([...OFFLINE, BAD]);
    const [sample] = /^examples\/manifests\/bad[^`]+/m.exec(readFileSync('docs/check.md', 'utf8'));
    expect(code).toBe(1);
    expect(stdout).toContain(sample);
  });

  it('exits 2 with one line and no report on unreadable input', async () => {
    expect(await check([...OFFLINE, '-o', 'json', 'absent.yaml'])).toMatchObject({
      code: 2,
      stdout: '',
      stderr: 'coredns-guard: cannot read absent.yaml: there is no such file. Check the path.\n',
    });
  });

  it('takes a Corefile on standard input, with no cluster', async () => {
    const { code, stdout } = await check(['--coredns-version', '1.6.7', '-o', 'json', '-'], NEEDS_1_6_8);
    expect(code).toBe(1);
    expect(JSON.parse(stdout).findings).toMatchObject([{ rule: 'corefile-version', file: '-', line: 13 }]);
  });

  it('exits 0 on input with nothing about DNS, and says so beside the report', async () => {
    const { code, stderr } = await check(['-o', 'junit', '-'], 'kind: Secret\n');
    expect([code, stderr]).toEqual([0, expect.stringContaining('Nothing to check')]);
  });

  it('exits 2 where the command before the pipe printed nothing', async () => {
    expect(await check(['-'], '')).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('the input is empty'),
    });
  });

  it('loads neither the cluster client nor the server offline', async () => {
    const coverage = folderWith({});
    await mustRun(process.execPath, [GUARD_BUNDLE, 'check', ...OFFLINE, 'examples/manifests/good.yaml'], {
      env: { ...env, NODE_V8_COVERAGE: coverage },
    });
    const [file] = readdirSync(coverage);
    const loaded = JSON.parse(readFileSync(join(coverage, file), 'utf8'))
      .result.filter(({ url }) => url.startsWith('file:'))
      .map(({ url }) => readFileSync(new URL(url), 'utf8'))
      .join('');
    const marks = ['Nothing to check', 'loadFromDefault', 'FST_ERR', 'pino.metadata', '<?xml'];
    expect(marks.filter((mark) => loaded.includes(mark))).toEqual(['Nothing to check']);
  });
});

describe('the CI examples', () => {
  const example = (name) => parse(readFileSync(`examples/ci/${name}.yaml`, 'utf8'));
  const [gitlab] = example('gitlab-ci').coredns.script;

  it.each([['GitLab', gitlab, 'coredns-guard.xml', 'file="clusters/production/dns.yaml" line="47"']])(
    "%s's script writes its report and fails on a denial",
    async (_, script, report, expected) => {
      const file = 'clusters/production/dns.yaml';
      const cwd = repositoryWith(
        { [file]: readFileSync('examples/manifests/good.yaml') },
        { [file]: readFileSync(BAD) },
      );
      git(cwd, 'commit', '--all', '--message=after');
      const local = script.replace(/node \S+coredns-guard\.js/, '"$NODE" "$GUARD"');
      const variables = {
        ...env,
        NODE: process.execPath,
        GUARD: GUARD_BUNDLE,
        CI_MERGE_REQUEST_DIFF_BASE_SHA: 'HEAD~1',
      };
      const { code, stdout } = await run('bash', ['-ec', local], { cwd, env: variables });
      expect([code, stdout]).toEqual([1, expect.stringContaining('Denied.')]);
      expect(readFileSync(join(cwd, report), 'utf8')).toContain(expected);
    },
  );
});

(await describeWith('helm3'))('a Helm chart', () => {
  it('is skipped unrendered, and judged through helm template', async () => {
    const withoutHelm = { env: { ...env, PATH: '' } };
    const unrendered = await run(process.execPath, [GUARD_BUNDLE, 'check', ...OFFLINE, CHART], withoutHelm);
    expect([unrendered.code, unrendered.stderr]).toEqual([2, expect.stringContaining('unrendered template')]);

    const values = ['--namespace', 'kube-system', '--set', 'lastPlugin=loadbalence'];
    const rendered = await mustRun(await program('helm3'), ['template', CHART, ...values]);
    const { code, stdout } = await check([...OFFLINE, '-'], rendered);
    expect(code).toBe(1);
    expect(stdout).toContain(
      `<stdin>:${lineOf(rendered, 'loadbalence')}: deny: ConfigMap/kube-system/coredns`,
    );
  });
});
