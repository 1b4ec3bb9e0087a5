import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { corednsConfigMap, corednsDeployment, corefile } from '../../../scripts/lab/objects.js';
import * as markdown from '../../../src/cli/check/formats/markdown.js';
import { checkPaths } from '../../../src/cli/check/run.js';
import { checkIn, dnsService, git, repositoryWith, withoutKubernetes } from './repository.js';
import { configWith, folderWith, running, yamlOf } from './support.js';

const BASE = { base: 'main' };
const config = yamlOf(configWith());
const lost = yamlOf(corednsConfigMap(withoutKubernetes(corefile())));
const pods = yamlOf(running('1.11.3'));
const service = yamlOf(dnsService());
const cluster = (folder) => ({
  [`${folder}/config.yaml`]: config,
  [`${folder}/pods.yaml`]: pods,
  [`${folder}/service.yaml`]: service,
});
const release = (tag) =>
  yamlOf({
    apiVersion: 'helm.toolkit.fluxcd.io/v2',
    kind: 'HelmRelease',
    metadata: { name: 'coredns' },
    spec: { chart: { spec: { chart: 'coredns' } }, values: { image: { tag } } },
  });

/** The removal of the kubernetes plugin is denied, and the loss of its zone is a warning. */
const lostIn = (file) => [`${file} deny cluster-dns`, `${file} warn corefile-lint`];

async function since(files, changes, paths?) {
  const { found } = await checkIn(repositoryWith(files, changes), paths, BASE);
  return found.map((each) => each.replace(/:\d+/, ''));
}

describe('--base', () => {
  it.each([
    ['no change', {}, []],
    ['a removed plugin', { 'a/config.yaml': lost }, lostIn('a/config.yaml')],
    ['that, in a renamed file', { 'a/config.yaml': null, 'a/new.yaml': lost }, lostIn('a/new.yaml')],
    [
      'that, in a renamed folder',
      { a: null, ...cluster('c'), 'c/config.yaml': lost },
      lostIn('c/config.yaml'),
    ],
    ['a renamed folder alone', { a: null, ...cluster('c') }, []],
    ['a deleted Service', { 'a/service.yaml': null }, ['a/service.yaml warn dns-removal']],
  ])('judges %s, with or without a second cluster', async (_, changes, expected) => {
    expect(await since(cluster('a'), changes)).toEqual(expected);
    expect(await since({ ...cluster('a'), ...cluster('b') }, changes)).toEqual(expected);
  });

  it("does not excuse a new cluster's fault with its neighbour's", async () => {
    const tooNew = yamlOf(running('1.13.1'));
    expect(await since({ ...cluster('a'), 'a/pods.yaml': tooNew }, { 'b/pods.yaml': tooNew })).toEqual([
      'a/pods.yaml warn version-match',
      'b/pods.yaml deny version-match',
    ]);
  });

  it('judges a named folder that is gone', async () => {
    expect(await since(cluster('a'), { a: null }, ['a'])).toContain('a/service.yaml warn dns-removal');
  });

  it('compares a bare Corefile with its own past', async () => {
    expect(await since({ Corefile: corefile() }, { Corefile: withoutKubernetes(corefile()) })).toEqual(
      lostIn('Corefile'),
    );
  });

  it('takes an empty tag at the base for the one that was filled in', async () => {
    const files = {
      ...cluster('a'),
      'a/pods.yaml': yamlOf(corednsDeployment('registry.k8s.io/coredns/coredns')),
    };
    expect(await since(files, { 'a/config.yaml': lost })).toEqual(lostIn('a/config.yaml'));
  });

  it("only warns of a HelmRelease's old tag, and judges the release's removal", async () => {
    const files = { 'hr.yaml': release('1.13.1') };
    expect(await since(files, {})).toEqual(['hr.yaml warn version-match']);
    expect(await since(files, { 'hr.yaml': release('latest') })).toEqual(['hr.yaml deny version-match']);
    expect(await since(files, { 'hr.yaml': null })).toContain('hr.yaml warn dns-removal');
  });

  it('lets a change repair a base that cannot be read', async () => {
    const root = repositoryWith({ 'a.yaml': `${config} stray: [\n` }, { 'a.yaml': config });
    const { found, notices } = await checkIn(root, ['.'], BASE);
    expect(found).toEqual([]);
    expect(notices).toMatch(/count as new: main:a\.yaml:\d+: this is not valid YAML/);
  });

  it('works in a git hook', async () => {
    const root = repositoryWith(cluster('a'), { 'a/config.yaml': lost });
    vi.stubEnv('GIT_DIR', join(root, '.git'));
    onTestFinished(() => void vi.unstubAllEnvs());
    expect((await checkIn(root, ['a'], BASE)).findings[0]).toMatchObject({
      rule: 'cluster-dns',
      severity: 'deny',
    });
  });

  it('leaves the index and the work tree alone', async () => {
    const root = repositoryWith(cluster('a'), { 'a/config.yaml': lost, 'a/service.yaml': null });
    git(root, 'add', 'a/config.yaml');
    const status = git(root, 'status', '--porcelain');
    const index = readFileSync(join(root, '.git/index'));
    await checkIn(root, ['.'], BASE);
    expect(readFileSync(join(root, '.git/index'))).toEqual(index);
    expect(git(root, 'status', '--porcelain')).toBe(status);
  });

  it('shows in the comment which names change', async () => {
    const stub = yamlOf(corednsConfigMap(`${corefile()}\ncorp.example.com {\n  forward . 192.0.2.10\n}\n`));
    const commentOn = async (changes) =>
      markdown.render(
        (await checkIn(repositoryWith(cluster('a'), changes), ['.'], { ...BASE, withAnswers: true })).report,
      );
    expect(await commentOn({ 'a/config.yaml': stub })).toMatch(
      /```text\n[^`]*corp\.example\.com[^`]*192\.0\.2\.10/,
    );
    expect(await commentOn({})).toContain('No answer changes.');
  });

  it.each(['mian', '--all', ''])('refuses the revision "%s"', async (base) => {
    await expect(checkIn(repositoryWith(cluster('a')), ['.'], { base })).rejects.toThrow('is no commit of');
  });

  it('refuses what has no past', async () => {
    const outside = folderWith(cluster('a'));
    const root = repositoryWith(cluster('a'));
    await expect(checkIn(outside, ['.'], BASE)).rejects.toThrow('--base needs a git repository');
    await expect(checkPaths([root, outside], BASE)).rejects.toThrow('is outside');
    await expect(checkPaths(['-'], BASE)).rejects.toThrow('standard input has no past');
    await expect(checkIn(root, ['typo'], BASE)).rejects.toThrow('there is no such file');
  });
});
