// Collects what is found, each thing once: an object may be in several sets, and a file in several overlays.
import { dirname, resolve } from 'node:path';
import type { FileLocation } from '../../manifests/locate.js';
import type { KustomizeBuild } from '../../manifests/kustomize/units.js';
import { isDenial } from '../../policy/evaluate.js';
import { type Candidate, installerOf, labelOf } from './candidate.js';
import type { CheckedObject, LocatedDefault, LocatedFinding } from './report.js';

interface TallyRow {
  readonly index: number;
  readonly candidate: Candidate;
  readonly findings: LocatedFinding[];
  readonly defaults: LocatedDefault[];
}

const lineOf = ({ file, line }: FileLocation): string => `${resolve(file)}:${line}`;

/** All that one HelmRelease installs shares a row. */
const rowKey = (candidate: Candidate): object => installerOf(candidate) ?? candidate;

const ONLY_IN_BASE =
  'No overlay that was checked has this, so it matters only if the base is applied by itself.';

export class Tally {
  readonly #rows = new Map<object, TallyRow>();
  /** For each thing that was told, the folders whose builds have it. */
  readonly #told = new Map<string, string[]>();
  readonly #inOverlays = new Set<string>();

  constructor(candidates: readonly Candidate[]) {
    for (const [index, candidate] of candidates.entries()) {
      const isFirst =
        this.#rows.get(rowKey(candidate))?.candidate.isQuiet ?? !this.#rows.has(rowKey(candidate));
      if (isFirst) this.#rows.set(rowKey(candidate), { index, candidate, findings: [], defaults: [] });
    }
  }

  /** The list of builds for something new, which grows as it is found again. Undefined for a repeat. */
  #firstTime(row: TallyRow, what: string, build: KustomizeBuild | undefined): string[] | undefined {
    const key = `${build ? 'built' : row.index} ${what}`;
    const known = this.#told.get(key);
    const builds = known ?? [];
    if (build && !builds.includes(dirname(build.file))) builds.push(dirname(build.file));
    this.#told.set(key, builds);
    return known ? undefined : builds;
  }

  addDefault(candidate: Candidate, field: LocatedDefault, build: KustomizeBuild | undefined): void {
    const row = this.#rows.get(rowKey(candidate));
    if (
      row &&
      build?.isBase !== true &&
      this.#firstTime(row, `${lineOf(field)} ${field.path} ${field.value}`, build)
    )
      row.defaults.push(field);
  }

  /** Bases must come after their overlays. */
  addFinding(candidate: Candidate, finding: LocatedFinding, build: KustomizeBuild | undefined): void {
    const row = this.#rows.get(rowKey(candidate));
    const isBase = build?.isBase === true;
    const where = `${finding.rule} ${lineOf(finding)}`;
    if (row === undefined || (isBase && this.#inOverlays.has(where))) return;
    if (!isBase) this.#inOverlays.add(where);
    const told: LocatedFinding = isBase
      ? { ...finding, severity: 'warn', message: `${finding.message} ${ONLY_IN_BASE}` }
      : finding;
    const builds = this.#firstTime(row, `${where} ${told.severity} ${told.identity}`, build);
    if (builds) row.findings.push({ ...told, builds });
  }

  results(): CheckedObject[] {
    const shown = [...this.#rows.values()].filter(
      ({ candidate, findings }) => !candidate.isQuiet || findings.length > 0,
    );
    return shown.map(({ candidate, findings, defaults }) => ({
      file: candidate.file,
      object: labelOf(candidate),
      findings: findings.toSorted((a, b) => Number(isDenial(b)) - Number(isDenial(a)) || a.line - b.line),
      defaults,
    }));
  }
}
