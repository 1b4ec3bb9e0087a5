// How the stock image runs CoreDNS. Sources: Dockerfile, coremain/run.go and core/dnsserver/register.go at each tag.
import type { CorednsRelease } from './coredns-releases.js';

/** The image's entry point, and from 1.1.4 its only program. */
export const COREDNS_PROGRAM = '/coredns';

/** From here the program carries `cap_net_bind_service=+ep`, and the image's user is `nonroot` instead of root. */
export const NON_ROOT_SINCE: CorednsRelease = '1.11.0';

/** From here the image names its user by number, which lets the kubelet verify `runAsNonRoot`. */
export const NUMERIC_USER_SINCE: CorednsRelease = '1.14.7';
export const NON_ROOT_USER = 65_532;

/** Until the Dockerfile set `WORKDIR /`, the non-root images kept that of their distroless base (coredns#6249). */
export const NON_ROOT_HOME = '/home/nonroot';
export const ROOT_DIRECTORY_AGAIN_SINCE: CorednsRelease = '1.11.4';

/** From here it is built with Go 1.19 or later, which reads GOMEMLIMIT. */
export const MEMORY_LIMIT_VARIABLE_SINCE: CorednsRelease = '1.10.0';

export interface CorednsFlag {
  readonly name: string;
  readonly takesValue: boolean;
  readonly since?: CorednsRelease;
  readonly removedIn?: CorednsRelease;
}

type Releases = Pick<CorednsFlag, 'since' | 'removedIn'>;

const flags = (
  switches: readonly string[],
  valued: readonly string[],
  releases: Releases = {},
): CorednsFlag[] => [
  ...valued.map((name) => ({ name, takesValue: true, ...releases })),
  ...switches.map((name) => ({ name, takesValue: false, ...releases })),
];

/** With one of these, CoreDNS prints something and exits. Go's flag package supplies the last two. */
export const EXITING_FLAGS = ['version', 'plugins', 'h', 'help'];

export const PORT_FLAGS = ['dns.port', 'p'];

export const OWN_FLAGS: readonly CorednsFlag[] = [
  ...flags(['quiet'], ['conf', 'dns.port', 'pidfile']),
  ...flags([], ['p'], { since: '1.8.5' }),
  ...flags([], ['log-format'], { since: '1.15.0' }),
  ...flags([], ['cpu'], { removedIn: '1.6.0' }),
  ...flags(['log'], [], { removedIn: '1.2.0' }),
];

const glogFlags = (releases: Releases) =>
  flags(
    ['logtostderr', 'alsologtostderr'],
    ['v', 'vmodule', 'stderrthreshold', 'log_dir', 'log_backtrace_at'],
    releases,
  );

const klogExtras = (releases: Releases) =>
  flags(
    ['skip_headers', 'skip_log_headers', 'add_dir_header', 'one_output'],
    ['log_file', 'log_file_max_size'],
    releases,
  );

/** Flags that a logging library registers, or may: where that depends on what is linked, they are accepted. */
export const LIBRARY_FLAGS: readonly CorednsFlag[] = [
  // Until 1.8.2, run.go took glog's flags out again, but not those that klog added.
  ...klogExtras({ removedIn: '1.8.2' }),
  // This release alone calls klog.InitFlags(nil), in plugin/kubernetes/setup.go.
  ...[glogFlags, klogExtras].flatMap((list) => list({ since: '1.8.5', removedIn: '1.8.6' })),
  // These have glog in go.mod.
  ...glogFlags({ since: '1.9.0', removedIn: '1.11.0' }),
];
