import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { compare } from '../../../scripts/corefile-oracle/compare.js';
import { ORACLE_VERSION, whyNoSandbox } from '../../../scripts/corefile-oracle/oracle.js';
import { scratchFolder } from '../../../scripts/lab/cleanup.js';
import { GUARD_BUNDLE } from '../../../scripts/lab/guard.js';
import { Child, mustRun } from '../../../scripts/lab/process.js';
import { program, whyUnavailable } from '../../../scripts/lab/programs.js';
import { describeUnless } from '../../support/lab-programs.js';
import { migrate, samples } from '../../unit/migrate/samples.js';
import { kubeDns } from '../../unit/plan/scenes.js';

const COREDNS = `coredns@${ORACLE_VERSION}` as const;
const describeCoredns = describeUnless(whyNoSandbox() ?? (await whyUnavailable([COREDNS])));

// One server stands in for the company's on port 5353, and for the upstream on 5354.
const OTHER_SERVERS = `.:5353 {
    hosts {
        203.0.113.1 db.corp.example
    }
}
.:5354 {
    hosts {
        203.0.113.2 db.corp.example www.outside.example
    }
}
`;

const ASK = `
const resolver = new (require('node:dns').promises.Resolver)({ timeout: 1000, tries: 1 });
resolver.setServers(['127.0.0.1']);
const ask = () => Promise.all(['db.corp.example', 'www.outside.example'].map((name) => resolver.resolve4(name)))
  .then((answers) => console.log('answers: ' + answers.join(' ') + '.'), () => setTimeout(ask, 100));
ask();`;

// The namespace has nothing but loopback, which also gets the documentation address.
const LAUNCH = `ip link set lo up && ip address add 192.0.2.53/32 dev lo || exit
chroot "$0" /coredns -conf /others &
chroot "$0" /coredns -conf /Corefile &
exec "$1" -e "$2"`;

describeCoredns(`on a real CoreDNS ${ORACLE_VERSION}`, () => {
  it.concurrent('migrated Corefiles start', async () => {
    const inputs = fc.sample(samples({ kubernetes: false }), { seed: 11, numRuns: 40 });
    const legacy =
      '.:53 {\n kubernetes cluster.local {\n  upstream\n  resyncperiod 30s\n  transfer to *\n }\n federation {\n  a a.test\n }\n proxy . 192.0.2.1\n}\n';
    const migrations = [{ corefile: legacy }, ...inputs].map((sample) => migrate(sample, ORACLE_VERSION));
    const changed = migrations.filter(({ files }) => files.size > 0).map(({ result }) => result);

    const outcome = await compare(await program(COREDNS), changed, 12);
    expect(outcome).toEqual({ started: changed.length, failed: 0, falseDenials: [], misses: [] });
    expect(changed.length).toBeGreaterThan(30);
  });

  it.concurrent(
    "kube-dns's stub domain and upstream answer from the translated file",
    async ({ onTestFinished }) => {
      const [configMap] = kubeDns({
        stubDomains: '{"corp.example": ["192.0.2.53:5353"]}',
        upstreamNameservers: '["192.0.2.53:5354"]',
      });
      const args = [GUARD_BUNDLE, 'migrate', '--from-kube-dns', '-', '--kubernetes-version', '1.22.17'];
      const translated = parse(await mustRun(process.execPath, args, { input: JSON.stringify(configMap) }));

      const root = scratchFolder('stub');
      onTestFinished(() => root.remove());
      copyFileSync(await program(COREDNS), join(root.path, 'coredns'));
      const files = {
        Corefile: translated.data.Corefile,
        others: OTHER_SERVERS,
        'var/run/secrets/kubernetes.io/serviceaccount/token': 'fake',
      };
      for (const [path, text] of Object.entries(files)) {
        mkdirSync(dirname(join(root.path, path)), { recursive: true });
        writeFileSync(join(root.path, path), text);
      }
      const unshare = ['--net', ...(process.getuid?.() === 0 ? [] : ['--map-root-user'])];
      const env = {
        PATH: `${process.env.PATH}:/usr/sbin:/sbin`,
        KUBERNETES_SERVICE_HOST: '127.0.0.1',
        KUBERNETES_SERVICE_PORT: '6443',
      };
      const lab = new Child('unshare', [...unshare, 'sh', '-c', LAUNCH, root.path, process.execPath, ASK], {
        env,
      });
      onTestFinished(async () => void (await lab.stop()));

      await lab.waitUntil(() => /answers: .*\.\n/.test(lab.stdout));
      expect(lab.stdout).toContain('answers: 203.0.113.1 203.0.113.2.');
    },
  );
});
