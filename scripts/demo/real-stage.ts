import { ControlPlane } from '../lab/control-plane.js';
import { GuardedCluster } from '../lab/guarded-cluster.js';
import { verdictOf } from '../lab/verdict.js';
import { breakAndRestore } from './restore.js';
import { describeContainer, KUBERNETES, type Result, type Stage, type Write } from './stage.js';

/** kubectl, a real API server and etcd. */
export async function realStage(version: string | undefined): Promise<Stage> {
  const plane = await ControlPlane.start({ version });
  const told = plane.version === KUBERNETES ? undefined : KUBERNETES;
  const note = told === undefined ? '' : ` The guard is told that it is ${told}.`;
  return {
    description: `A throwaway kube-apiserver ${plane.version} runs on loopback, and calls the guard.${note}`,
    async perform(write) {
      const cluster = await GuardedCluster.start(plane, { ...write, kubernetesVersion: told });
      try {
        return await apply(cluster, write);
      } finally {
        await cluster.stop();
      }
    },
    breakAndRestore: () => breakAndRestore(plane, told),
    close: () => plane.stop(),
  };
}

async function apply(cluster: GuardedCluster, { objects, force }: Write): Promise<Result> {
  const args = ['apply', force ? '--force' : '--server-side', '-f', '-'];
  const outcome = await cluster.plane.kubectl(args, { input: objects });
  return {
    verdict: verdictOf(outcome),
    printed: `$ kubectl ${args.join(' ')}\n${withoutEchoedPatch(outcome.stderr)}${outcome.stdout}`,
    stored: describeContainer(await cluster.deployment()),
  };
}

// A client-side apply prints its whole patch ahead of the reason for the refusal.
function withoutEchoedPatch(stderr: string): string {
  return stderr.replace(/error when applying patch:\n.*?(?=admission webhook)/s, '… ');
}
