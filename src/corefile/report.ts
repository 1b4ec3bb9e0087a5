import type { Change, Finding } from './finding.js';
import { MAX_PROBLEMS } from './limits.js';
import { likelyName } from './nearest-name.js';
import { OtherReleases, type Check } from './other-releases.js';
import type { Placement } from './release.js';
import type { Problem } from './types.js';
import { anyOf, capitalise, shorten } from './wording.js';

const LONGEST_TOKEN = 300;
const LONGEST_LIST_OF_CHOICES = 24;

function statement({ subject, complaint }: Finding): string {
  // A subject that starts with a plugin's name keeps its spelling.
  return `${/^(an?|the) /.test(subject) ? capitalise(subject) : subject} ${complaint}.`;
}

function advice(finding: Finding): string {
  const choices = finding.choices?.() ?? [];
  const found = finding.at.text;
  // Any two short words are a couple of edits apart.
  const likely = likelyName(
    found,
    found.length > 3 ? choices : choices.filter((name) => name.startsWith(found.charAt(0))),
  );
  if (likely !== undefined) return `Did you mean "${likely}"? Otherwise ${finding.fix}.`;
  if (choices.length === 0 || choices.length > LONGEST_LIST_OF_CHOICES) return `${capitalise(finding.fix)}.`;
  return `Use ${anyOf(choices)}, or ${finding.fix}.`;
}

function denies(finding: Finding): boolean {
  return finding.level === 'fault' || finding.level === 'missing-import';
}

/** Gathers findings, and decides what kind of problem each is. */
export class Report {
  readonly problems: Problem[] = [];
  readonly #placement: Placement;
  readonly #others: OtherReleases;
  #seen: Set<string> | undefined;
  #denying = 0;
  #advisory = 0;

  constructor(placement: Placement) {
    this.#placement = placement;
    this.#others = new OtherReleases(placement.release);
  }

  /** No more faults would be listed, so there is no need to look for them. */
  get full(): boolean {
    return this.#denying > MAX_PROBLEMS;
  }

  /** For a finding that needs no other release's opinion. */
  add(plugin: string, finding: Finding): void {
    if (this.#admits(plugin, finding)) this.problems.push(this.#problem(plugin, finding, finding.change));
  }

  /** Runs a check on the image's release and, only if that finds a fault, on the others. */
  run<T>(check: Check<T>): T {
    const findings: Finding[] = [];
    const result = check.run(this.#placement.release, (finding) => {
      if (this.#admits(check.plugin, finding)) findings.push(finding);
    });
    if (findings.length === 0) return result;
    const open = findings.filter((finding) => finding.level === 'fault' && finding.change === undefined);
    const changes = this.#others.changesFor(open, check);
    for (const finding of findings) {
      this.problems.push(this.#problem(check.plugin, finding, finding.change ?? changes.get(finding)));
    }
    return result;
  }

  /** A snippet that several blocks import would otherwise be reported once for each. */
  #admits(plugin: string, finding: Finding): boolean {
    if ((denies(finding) ? this.#denying : this.#advisory) > MAX_PROBLEMS) return false;
    const { file, line } = finding.at;
    const key = `${finding.level} ${plugin} ${file}:${line} ${shorten(finding.token, LONGEST_TOKEN)}`;
    this.#seen ??= new Set();
    if (this.#seen.has(key)) return false;
    this.#seen.add(key);
    if ((denies(finding) ? ++this.#denying : ++this.#advisory) <= MAX_PROBLEMS) return true;
    const message = `The Corefile has more than ${MAX_PROBLEMS} problems, and the rest are not listed. Mend these first.`;
    this.problems.push({ kind: 'uncertain', file, line, plugin: '', token: 'too many problems', message });
    return false;
  }

  #problem(plugin: string, finding: Finding, change: Change | undefined): Problem {
    const { level, at, subject, fix } = finding;
    const base = {
      file: at.file,
      line: at.line,
      plugin: shorten(plugin),
      token: shorten(finding.token, LONGEST_TOKEN),
    };
    if (level === 'fault' && !this.#isCertain(finding, change)) {
      const { version } = this.#placement.release;
      const doubt = `That holds for CoreDNS ${version}, the nearest known release, and this image may differ.`;
      return { ...base, kind: 'uncertain', message: `${statement(finding)} ${doubt} ${advice(finding)}` };
    }
    if (level === 'fault' && change !== undefined) return { ...base, kind: 'version', subject, change, fix };
    return {
      ...base,
      kind: level === 'fault' ? 'syntax' : level,
      message: `${statement(finding)} ${advice(finding)}`,
    };
  }

  #isCertain(fault: Finding, change: Change | undefined): boolean {
    const { image } = this.#placement;
    if (image === 'same') return true;
    // What the oldest known release does not have yet, an older one does not have either.
    if (change !== undefined) return image === 'older' && 'since' in change;
    return fault.unknownName !== true && !this.#others.exhausted;
  }
}
