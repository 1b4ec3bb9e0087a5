import { type Command, InvalidArgumentError, Option } from 'commander';
import { SURROUNDINGS_GROUPS, type SurroundingsGroup } from '../../kube/kinds/kind.js';
import { addCommand, DAY_SECONDS, finish, integerIn } from '../flags.js';
import type { ServeOptions } from './command.js';

const MAX_PORT = 65_535;

const groupsIn = (text: string): SurroundingsGroup[] =>
  text.split(',').map((name) => {
    const group = SURROUNDINGS_GROUPS.find((each) => each === name.trim());
    if (group !== undefined) return group;
    throw new InvalidArgumentError(
      `Give any of ${SURROUNDINGS_GROUPS.join(', ')}, with commas between them.`,
    );
  });

export function addServe(program: Command): void {
  addCommand(program, 'serve', 'run the admission webhook')
    .option('--host <address>', 'address to listen on (default: all interfaces)')
    .option('--port <port>', 'HTTPS port for /validate and /mutate', integerIn(0, MAX_PORT), 8443)
    .option('--ops-port <port>', 'HTTP port for /healthz, /readyz and /metrics', integerIn(0, MAX_PORT), 8080)
    .option('--tls-cert <file>', 'serving certificate, reloaded when it changes')
    .option('--tls-key <file>', 'its private key')
    .option('--cert-dir <folder>', 'where to generate a localhost certificate when none is given', 'certs')
    .option('--ca-secret <name>', 'keep a CA in this Secret, and inject it into the webhook configurations')
    .option('--namespace <name>', "the guard's own namespace, for its Lease, policy, Secret and Service")
    .option('--service <name>', "the guard's Service, which names its Lease and its certificate")
    .option(
      '--webhook-configuration <name>',
      'the name of both webhook configurations, which the guard completes',
    )
    .option('--policy-config-map <name>', "follow the policy in this ConfigMap, in place of --policy's file")
    .option(
      '--audit-interval <seconds>',
      'time between audits of the live objects',
      integerIn(1, DAY_SECONDS),
      60,
    )
    .option('--dns-query', 'at each audit, ask the DNS Service for kubernetes.default')
    .option('--report <name>', "keep the audit's results in reports of this name, where their CRD exists")
    .option(
      '--skip-surroundings <groups>',
      `what not to read of the cluster around CoreDNS: any of ${SURROUNDINGS_GROUPS.join()}`,
      groupsIn,
    )
    .option('--shutdown-delay <seconds>', 'time to keep serving after SIGTERM', integerIn(0, DAY_SECONDS), 0)
    .addOption(
      new Option('--log-level <level>', 'least level to log')
        .choices(['debug', 'info', 'warn', 'error'])
        .default('info'),
    )
    .action(async (options: ServeOptions) => finish(await (await import('./command.js')).serve(options)));
}
