// The stock image holds one program. A command, a probe or a hook that asks for another fails.
import { posix } from 'node:path';
import { COREDNS_PROGRAM } from '../../catalog/coredns-image.js';
import { type Container, containersOf, hasSidecar, PROBES } from '../../kube/pod-template.js';
import { isWithin } from '../../model/mounts.js';
import { processOf } from '../../model/process.js';
import type { DnsPod } from '../../model/server.js';
import { quoted } from '../../text/printable.js';
import type { Fault } from '../rule.js';
import { ifBuiltLikeStock } from './stock-image.js';

// The directories of the image's PATH.
const PATH = ['/usr/local/sbin', '/usr/local/bin', '/usr/sbin', '/usr/bin', '/sbin', '/bin'];

const NOT_FOUND = `is not found: the stock image holds ${COREDNS_PROGRAM}, outside its PATH, and no shell.`;
const PROBE_FIX = 'Use httpGet, for /health of the health plugin or /ready of the ready plugin.';

/** Where the runtime looks for the program. Undefined where the pod may set its own PATH. */
function candidates(program: string, container: Container, pod: DnsPod): string[] | undefined {
  if (program.includes('/'))
    return [posix.resolve(processOf(container, pod.isStock).workingDirectory, program)];
  const setsPath = container.envFrom.length > 0 || container.env.some(({ name }) => name === 'PATH');
  return setsPath ? undefined : PATH.map((directory) => posix.join(directory, program));
}

function isMissing(program: string, container: Container, pod: DnsPod): boolean {
  const mayExist = (file: string) =>
    file === COREDNS_PROGRAM ||
    container.volumeMounts.some(({ mountPath }) => isWithin(file, posix.resolve('/', mountPath)));
  return !program.includes('$(') && candidates(program, container, pod)?.some(mayExist) === false;
}

interface ProgramUse {
  readonly field: string;
  readonly program: string | undefined;
  /** Such as `The postStart hook's command`. */
  readonly subject: string;
  readonly fix: string;
}

function usesOf(container: Container, pod: DnsPod): ProgramUse[] {
  const isMain = container === pod.container;
  const owner = isMain ? '' : `In container ${quoted(container.name ?? '')}, `;
  const use = (field: string, program: string | undefined, what: string, fix: string): ProgramUse => ({
    field,
    program,
    subject: `${owner}${isMain ? 'The' : 'the'} ${what}`,
    fix,
  });
  const [program] = container.command.length > 0 ? processOf(container, false).words : [];
  const hook = container.lifecycle?.postStart?.exec?.command[0];
  return [
    use(
      'command',
      program,
      'command',
      isMain ? 'Remove "command", and put the flags in "args".' : 'Give that container an image that has it.',
    ),
    use(
      'lifecycle/postStart',
      hook,
      "postStart hook's command",
      'Remove the hook: when it fails, the container is killed.',
    ),
    ...PROBES.map((probe) => use(probe, container[probe]?.exec?.command[0], `${probe}'s command`, PROBE_FIX)),
  ];
}

function missingPrograms(pod: DnsPod): Fault[] {
  return containersOf(pod.workload.pod)
    .filter(({ container }) => container.image === pod.container.image)
    .flatMap(({ container, path }) =>
      usesOf(container, pod).flatMap(({ field, program, subject, fix }) => {
        if (program === undefined || !isMissing(program, container, pod)) return [];
        return {
          identity: `${container === pod.container ? '' : `${container.name} `}${field} ${program}`,
          place: { object: pod.workload, path: `${path}/${field}` },
          message: `${subject} ${quoted(program)} ${NOT_FOUND} ${fix}`,
          // The kubelet discards the result of a probe that it cannot run (pkg/kubelet/prober/worker.go).
          isMinor: field === 'livenessProbe',
        };
      }),
    );
}

/** Its gRPC server registers the DNS service alone (core/dnsserver/server_grpc.go). */
function grpcProbes({ workload, container, path }: DnsPod): Fault[] {
  if (hasSidecar(workload.pod) || workload.pod.hostNetwork) return [];
  return PROBES.filter((probe) => container[probe]?.grpc).map((probe) => ({
    identity: `${probe} grpc`,
    place: { object: workload, path: `${path}/${probe}` },
    message: `The ${probe} asks for gRPC's health service, which CoreDNS does not have, so it always fails. ${PROBE_FIX}`,
  }));
}

/** A build of one's own usually has other programs. A rebuild under upstream's name seldom does. */
export function programFaults(pod: DnsPod): Fault[] {
  const isCopy = /coredns[/-]coredns$/.test(pod.image.reference?.name ?? '');
  if (!pod.isStock && !isCopy) return [];
  return [...missingPrograms(pod), ...grpcProbes(pod)].map((fault) => ifBuiltLikeStock(pod, fault));
}
