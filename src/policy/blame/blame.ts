// Takes the faults of a change down the list of excuses. What is left at its end is denied.
import { objectKey } from '../../kube/types.js';
import { printable } from '../../text/printable.js';
import { exceptionNote } from '../exceptions.js';
import { type Finding, isDenial, type Judgement } from '../finding.js';
import type { ChangeCase, FaultCase } from './cases.js';
import { type Excuse, EXCUSES } from './excuses.js';
import { isDownByDeletion, recreationsIn } from './history.js';

const MAX_MESSAGE_LENGTH = 800;

type FaultExcuse = Exclude<Excuse, { covers: 'write' }>;

interface Charge {
  readonly subject: FaultCase;
  finding: Finding;
}

function charged(subject: FaultCase): Charge {
  const { fault, place } = subject;
  const message = printable(fault.message, MAX_MESSAGE_LENGTH);
  return {
    subject,
    finding: {
      rule: fault.rule,
      identity: fault.identity,
      severity: 'deny',
      standingSeverity: 'deny',
      introduced: true,
      message,
      place,
    },
  };
}

/** Whether the entry could still change the finding. Some conditions run a rule again, which is dear. */
function matters({ covers }: FaultExcuse, finding: Finding): boolean {
  if (covers === 'inherited') return finding.introduced;
  return covers === 'harmless' ? finding.standingSeverity === 'deny' : isDenial(finding);
}

const isExcused = ({ finding, subject }: Charge, excuse: FaultExcuse): boolean =>
  matters(excuse, finding) && excuse.when.every((holds) => holds(subject));

function excused(finding: Finding, { covers, reason }: FaultExcuse): Finding {
  if (covers === 'harmless') return { ...finding, severity: 'warn', standingSeverity: 'warn' };
  if (covers === 'inherited') return { ...finding, severity: 'warn', introduced: false };
  return { ...finding, severity: 'warn', message: `${finding.message} ${reason}` };
}

/** A writer whose forced replace is denied half way must learn that the first half has happened. */
function wayBack({ change, worlds }: ChangeCase): string | undefined {
  const restore = 'To put back what worked: coredns-guard restore';
  const [recreation] = recreationsIn(change);
  if (isDownByDeletion(worlds.before)) return `DNS is down, since its last server was deleted. ${restore}`;
  if (recreation?.deletion.worked !== true) return undefined;
  const { kind } = recreation.object;
  if (kind === 'Service') return `DNS is down, since this Service was deleted. ${restore}`;
  return kind === 'ConfigMap'
    ? `This ConfigMap was deleted, so DNS is down once its pods restart. ${restore}`
    : undefined;
}

function worded({ subject, finding }: Charge): Finding {
  const { fault, change, worlds, today } = subject;
  const { object } = fault.place;
  const key = objectKey(object);
  const isNamed =
    object.kind === 'ConfigMap' &&
    !worlds.after.deletedKeys.has(key) &&
    !change.writes.some((each) => each.origin === 'corefile' && objectKey(each.object) === key);
  const sentences = [
    finding.message,
    isDenial(finding) ? fault.ifDenied : undefined,
    isNamed ? `(ConfigMap ${printable(`${object.namespace}/${object.name}`)})` : undefined,
    exceptionNote(fault, finding.place.object, worlds.after.settings, today),
  ];
  return { ...finding, message: sentences.filter((each) => each !== undefined).join(' ') };
}

/** Several workloads that mount one ConfigMap find the same faults in it. */
function distinct(findings: readonly Finding[]): Finding[] {
  const denialsFirst = [...findings.filter(isDenial), ...findings.filter((finding) => !isDenial(finding))];
  const seen = new Set<string>();
  return denialsFirst.filter(({ rule, place, message }) => {
    const key = `${rule} ${objectKey(place.object)} ${message}`;
    return !seen.has(key) && seen.add(key);
  });
}

export function blame(faults: readonly FaultCase[], whole: ChangeCase): Judgement {
  const charges = faults.map(charged);
  const denials = () => charges.map(({ finding }) => finding).filter(isDenial);
  for (const excuse of EXCUSES) {
    if (excuse.covers !== 'write') {
      for (const charge of charges.filter((each) => isExcused(each, excuse)))
        charge.finding = excused(charge.finding, excuse);
      continue;
    }
    // On a stale snapshot even a write without a denial needs a reason to get in.
    const subject = { ...whole, denials: denials() };
    if (subject.denials.length === 0 && whole.change.cluster.isStale !== true) continue;
    if (!excuse.when.every((holds) => holds(subject))) continue;
    const findings = charges.map((each) =>
      worded({ ...each, finding: { ...each.finding, severity: 'warn' } }),
    );
    return { findings: distinct(findings), excuse: excuse.name, notice: excuse.reason };
  }
  const [first, ...rest] = distinct(charges.map(worded));
  if (first === undefined) return { findings: [] };
  const advice = isDenial(first) ? wayBack(whole) : undefined;
  return { findings: [advice ? { ...first, message: `${first.message} ${advice}` } : first, ...rest] };
}
