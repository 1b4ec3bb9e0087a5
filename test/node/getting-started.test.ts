// Types each command of the guide into a shell on a real node. The node has no registry, so the image is built
// with Buildah and loaded in place of the two Docker commands.
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { scratchFolder } from '../../scripts/lab/cleanup.js';
import { ImageBuilder } from '../../scripts/lab/node-images.js';
import { corednsConfigMap, corefile, kubeadmConfigMap } from '../../scripts/lab/objects.js';
import { mustRun } from '../../scripts/lab/process.js';
import { program } from '../../scripts/lab/programs.js';
import { inProject } from '../../scripts/project-files.js';
import { blocksOf } from '../support/manual.js';
import { dnsSurroundings, listOf, quickCoredns } from './dns-objects.js';
import { COREDNS, PATIENTLY } from './guarded-node.js';
import { describeNode, startNode } from './use-node.js';

const inGuide = (language) =>
  blocksOf(language)
    .filter(({ page }) => page === 'docs/getting-started.md')
    .map(({ text }) => text);

describeNode('the getting-started guide', () => {
  const [folder, images] = [scratchFolder('guide'), new ImageBuilder()];
  const file = (name) => join(folder.path, name);
  let lab;
  afterAll(() => Promise.all([lab?.node.stop(), images.remove(), folder.remove()]));

  /** A repository whose last commit adds a line to the Corefile. */
  async function makeRepository() {
    const git = (...args) =>
      mustRun('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', ...args], { cwd: folder.path });
    mkdirSync(file('clusters/production'), { recursive: true });
    await git('init');
    for (const plugins of [[], ['log']]) {
      writeFileSync(
        file('clusters/production/coredns.yaml'),
        stringify(corednsConfigMap(corefile({ plugins }))),
      );
      await git('add', 'clusters');
      await git('commit', '--message=Corefile');
    }
    await git('update-ref', 'refs/remotes/origin/main', 'HEAD~1');
    symlinkSync(inProject('charts'), file('charts'));
  }

  it('works as it is written', async () => {
    lab = await startNode('builtGuard');
    const { node } = lab;
    // The only CoreDNS at hand is 1.8.4, so this cluster was set up with that.
    const objects = [kubeadmConfigMap({ dns: { imageTag: 'v1.8.4' } }), ...dnsSurroundings(), quickCoredns()];
    await node.mustKubectl(['apply', '-f-'], listOf(objects));
    await lab.settled(COREDNS);
    await lab.dnsAnswers();
    await makeRepository();
    writeFileSync(file('values.yaml'), inGuide('yaml')[0]);

    const lines = inGuide('sh').join('').replaceAll('\\\n', '').trim().split('\n');
    const programs = [await program('kubectl'), await program('helm4')].map(dirname);
    const PATH = [file('prefix/bin'), ...programs, process.env.PATH].join(':');
    const env = { PATH, npm_config_prefix: file('prefix') };
    /** Types the next line, which must hold these words. */
    const next = (words) => {
      expect(lines[0]).toContain(words);
      const line = lines.shift();
      return async () => {
        const { code, stdout, stderr } = await node.run('bash', ['-c', line], { cwd: folder.path, env });
        return `${stdout}${stderr}exit ${code}`;
      };
    };
    const prints = (text) => new RegExp(`${text}[^]*exit 0$`);

    // The tests themselves need this one, so it has been run.
    next('npm ci');
    const install = lines.shift();
    await mustRun('bash', ['-c', `${install} && rm coredns-guard-*.tgz`], { cwd: inProject(''), env });
    expect(await next('status')()).toMatch(prints('v1.8.4'));

    await node.loadImage(await images.guard(lines[1].split(' ').at(-1)));
    next('docker build');
    next('docker push');
    expect(await next('helm upgrade --install')()).toMatch(prints('deployed'));
    await expect.poll(next('--dry-run=server'), PATIENTLY).toMatch(prints('Warning: \\[version-match\\]'));
    expect(await next('get events')()).toMatch(prints(''));
    expect(await next('check')()).toMatch(prints('Allowed'));

    writeFileSync(file('values.yaml'), readFileSync(file('values.yaml'), 'utf8').replace('warn', 'enforce'));
    expect(await next('helm upgrade')()).toMatch(prints('deployed'));
    expect(await next('status')()).toMatch(prints('enforcing'));
    expect(await next('clusterrolebinding')()).toMatch(prints('created'));
    await expect.poll(next('restore --list'), PATIENTLY).toMatch(prints('\\(now\\).*v1.8.4'));
    expect(lines).toEqual([]);
  });
});
