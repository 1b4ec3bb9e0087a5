// Says in a few words which names some classes hold together.
import { printable, quotedWord } from '../../text/printable.js';
import type { NameClass } from './classes.js';
import { shown } from '../names.js';

const VERBS = { exact: 'are', prefix: 'start with', suffix: 'end in', substring: 'contain', regex: 'match' };

function describe({ kind, text, match }: NameClass, hasApex: boolean): string {
  if (match)
    return `names ${text === '.' ? '' : `in ${shown(text)} `}that ${VERBS[match.how]} ${quotedWord(match.text)}`;
  if (kind === 'name') return text === '.' ? 'the root' : shown(text);
  if (text === '.') return 'all names';
  return hasApex ? `${shown(text)} and names under it` : `names under ${shown(text)}`;
}

function describeAll(classes: readonly NameClass[]): string[] {
  const textsOfKind = (kind: NameClass['kind']) =>
    new Set(classes.flatMap((each) => (each.kind === kind ? each.text : [])));
  const [zones, names] = [textsOfKind('zone'), textsOfKind('name')];
  const parts = classes.filter(({ kind, text }) => kind !== 'name' || !zones.has(text));
  return [...new Set(parts.map((each) => printable(describe(each, names.has(each.text)))))];
}

/** A class is named only where it differs from its parent. `children` holds the classes under each. */
export function describeNames(
  members: ReadonlySet<NameClass>,
  children: ReadonlyMap<NameClass | undefined, readonly NameClass[]>,
): { names: string[]; except: string[] } {
  const tops = [...members].filter(({ parent }) => parent === undefined || !members.has(parent));
  const matched = new Set([...members].map(({ match }) => match));
  const holes = [...members]
    .flatMap((each) => children.get(each) ?? [])
    .filter((each) => !members.has(each) && !each.isRare && !(each.match && matched.has(each.match)));
  return { names: describeAll(tops), except: describeAll(holes) };
}
