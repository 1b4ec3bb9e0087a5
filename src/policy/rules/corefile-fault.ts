// Turns what is wrong at a place in a Corefile into a Fault.
import type { Problem } from '../../corefile/types.js';
import type { Position } from '../../corefile/words.js';
import { STEPS_BEHIND_A_DENIAL } from '../../dns/budget.js';
import { cannotStart, isUnreadable, type LoadedCorefile, locate } from '../../model/corefile.js';
import type { DnsPod, DnsServer } from '../../model/server.js';
import { ifOnlyTakenForStock } from '../pod-start/stock-image.js';
import type { Fault } from '../rule.js';

type UnplacedFault = Omit<Fault, 'place'>;

const identityOf = ({ plugin, token }: Problem): string => `${plugin} ${token}`;

export function corefileFault(
  corefile: LoadedCorefile,
  position: Position | undefined,
  details: UnplacedFault,
): Fault {
  const { label, place } = locate(corefile, position);
  return { ...details, place, message: `${label}: ${details.message}` };
}

/** To admit what is too large to check would let padding get any fault in. */
export const tooLargeText = (what: string): string =>
  `following ${what} takes more than ${STEPS_BEHIND_A_DENIAL.toLocaleString('en')} steps, which is too much to check. Put the rules for other zones in server blocks of their own, or give each pattern some literal text.`;

function linesOf(corefile: LoadedCorefile): (file: string) => readonly string[] {
  const split = new Map<string, string[]>();
  return (file) => {
    const text = () => corefile.pod.files.fileAt(file)?.text ?? '';
    const lines =
      split.get(file) ??
      text()
        .split('\n')
        .map((line) => line.trim());
    split.set(file, lines);
    return lines;
  };
}

const afterFirstWord = (line: string): string => line.replace(/^\S*\s*/, '');

/** A line of an unknown plugin, or one behind a fault in its own plugin, is read only once that is mended. */
function mendsStart(now: LoadedCorefile, before: LoadedCorefile): boolean {
  if (!cannotStart(before)) return false;
  const left = new Set(now.problems.map(identityOf));
  return before.problems.some(
    (each) => cannotStart({ ...before, problems: [each] }) && !left.has(identityOf(each)),
  );
}

/**
 * Whether a line, or its arguments, were already in the old file, where another fault kept them unchecked.
 */
export function maskedBefore(subject: DnsServer, previous: DnsPod | undefined): (at: Position) => boolean {
  const before = previous?.corefile;
  if (!before || !(isUnreadable(before) || mendsStart(subject.corefile, before))) return () => false;
  if (previous.release.version !== subject.release.version) return () => false;
  const [oldLines, newLines] = [linesOf(before), linesOf(subject.corefile)];
  const behindUnknownNames = new Set(
    before.problems
      .filter(({ code }) => code === 'unknown-plugin' || code === 'unknown-option')
      .map(({ file, line }) => afterFirstWord(oldLines(file)[line - 1] ?? ''))
      .filter((rest) => rest !== ''),
  );
  const oldSets = new Map<string, ReadonlySet<string>>();
  return ({ file, line }) => {
    const old = oldSets.get(file) ?? new Set(oldLines(file));
    oldSets.set(file, old);
    const text = newLines(file)[line - 1] ?? '\n';
    return old.has(text) || behindUnknownNames.has(afterFirstWord(text));
  };
}

/** The faults for those of the analyser's problems that `describe` takes on. */
export function problemFaults(
  subject: DnsServer,
  previous: DnsPod | undefined,
  describe: (problem: Problem) => Omit<UnplacedFault, 'identity'> | undefined,
): Fault[] {
  const { corefile } = subject;
  if (corefile.problems.length === 0) return [];
  const wasMasked = maskedBefore(subject, previous);
  return corefile.problems.flatMap((problem) => {
    const details = describe(problem);
    if (details === undefined) return [];
    return corefileFault(corefile, problem, {
      ...details,
      // Another build may hold the file.
      ...(problem.kind === 'missing-import' || problem.token.startsWith('/')
        ? ifOnlyTakenForStock(subject)
        : {}),
      identity: identityOf(problem),
      wasMasked: problem.plugin !== '' && wasMasked(problem),
    });
  });
}
