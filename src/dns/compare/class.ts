// Asks both servers about one class of names, in every way that they can tell apart.
import type { Position } from '../../corefile/words.js';
import { AddressSet } from '../address-set.js';
import { answer, questionFor } from '../answer.js';
import { OutOfSteps, StepBudget } from '../budget.js';
import { clientClasses, describeClients, type NetworkGroup } from './askers.js';
import type { Mention } from './mentions.js';
import { textsOf } from './classes.js';
import { type AnswerDifference, differenceOf } from './answers.js';
import { onSides, type ComparedSide, type Sides } from './edits.js';
import { isAddressName, shownList } from '../names.js';
import type { Answer, Destination, Question } from '../types.js';

export interface ClassDifference extends AnswerDifference {
  /** Such as `all types` or `type AAAA`. */
  readonly types: string;
  /** What else narrows it, such as `over TCP`. */
  readonly conditions: readonly string[];
  /** It is about types that are rarely asked for. */
  readonly isRare?: boolean;
}

// The first of these that no rule names stands for all such types.
const PLAIN_TYPES = ['MX', 'CAA', 'NAPTR', 'SSHFP', 'TYPE65280'];
// Some plugin treats each of these apart without a rule that names it.
const SPECIAL_TYPES = ['A', 'AAAA', 'PTR', 'SRV', 'TXT', 'SOA', 'NS', 'CNAME', 'DS', 'ANY'];
const STEPS_PER_ANSWER = 10;
const ABSENT = 'if no such Service or record exists';

/** One question's budget. What it spends is also counted, for the comparison's. */
class CountingBudget extends StepBudget {
  spent = STEPS_PER_ANSWER;

  override spend(steps: number): void {
    this.spent += steps;
    super.spend(steps);
  }
}

/** In the order of each group's first item. */
export function groupsOf<Item>(items: readonly Item[], keyOf: (item: Item) => string): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.get(key)?.push(item) === undefined) groups.set(key, [item]);
  }
  return [...groups.values()];
}

type Conditional = Omit<ClassDifference, 'types'>;

const kindOf = ({ shape, conditions }: Conditional): string => [shape, ...conditions].join('\t');

/** Equal for classes that changed alike. */
export const keyOf = (each: ClassDifference): string => `${kindOf(each)}\t${each.types}`;

export interface ServerPair {
  readonly servers: Sides<ComparedSide>;
  readonly budget: StepBudget;
}

export class ClassComparer {
  readonly #pair: ServerPair;
  readonly #namedTypes: readonly string[];
  readonly #plainType: string;
  readonly #variants: readonly (readonly [string, Partial<Question>])[];
  readonly #networks = new Map<Position | undefined, NetworkGroup[]>();

  constructor(pair: ServerPair, mentions: readonly Mention[]) {
    this.#pair = pair;
    this.#namedTypes = textsOf(mentions, 'type');
    this.#plainType = PLAIN_TYPES.find((type) => !this.#namedTypes.includes(type)) ?? 'NULL';
    const classes = textsOf(mentions, 'class').filter((each) => each !== 'IN');
    this.#variants = [
      ...(textsOf(mentions, 'protocol').length > 0 ? [['over TCP', { protocol: 'tcp' }] as const] : []),
      ...classes.map((each) => [`in class ${each}`, { class: each }] as const),
    ];
    for (const each of mentions) {
      if (each.kind === 'networks' && this.#networks.get(each.at)?.push(each.networks) === undefined)
        this.#networks.set(each.at, [each.networks]);
    }
  }

  #ask(question: Question, isAbsent: boolean): Sides<Answer> {
    const { servers, budget } = this.#pair;
    return onSides(servers, ({ server: { config, surroundings } }) => {
      const own = new CountingBudget();
      const result = answer(
        config,
        question,
        isAbsent ? { ...surroundings, isAbsent: () => true } : surroundings,
        own,
      );
      budget.spend(own.spent);
      if (own.isSpent) throw new OutOfSteps();
      return result;
    });
  }

  /** A name that a plugin looks up may not exist, and then takes another way. */
  #forClients(question: Question, answers = this.#ask(question, false)): Conditional[] {
    const { servers } = this.#pair;
    const found = differenceOf(question, answers, servers);
    const usual = found ? [{ ...found, conditions: [] }] : [];
    const isLookup = answers.some(({ possibilities }) =>
      possibilities.some((way) => 'isLookup' in way && way.isLookup),
    );
    if (!isLookup || (found && found.doubt === undefined)) return usual;
    const absent = differenceOf(question, this.#ask(question, true), servers);
    return absent && (!found || absent.doubt === undefined) ? [{ ...absent, conditions: [ABSENT] }] : usual;
  }

  #forType(question: Question): Conditional[] {
    const answers = this.#ask(question, false);
    const doubts = answers.flatMap(({ possibilities }) => possibilities.flatMap((way) => way.doubts));
    const splitters = new Set(doubts.filter(({ about }) => about === 'client').map(({ at }) => at));
    if (splitters.size === 0) return this.#forClients(question, answers);
    const groups = [...splitters].flatMap((at) => this.#networks.get(at) ?? []);
    const found = clientClasses(groups, this.#pair.budget).flatMap((clients) =>
      this.#forClients({ ...question, clients }),
    );
    return groupsOf(found, kindOf).map((alike) => {
      const clients = alike.reduce((all, each) => all.union(each.question.clients), AddressSet.NONE);
      this.#pair.budget.spend(groups.flat().length * clients.size);
      const who = describeClients(clients, groups);
      return {
        ...alike[0],
        conditions: [...(who === undefined ? [] : [`from ${who}`]), ...alike[0].conditions],
      };
    });
  }

  #forTypes(question: Question, types: readonly string[], standsForRest: boolean): ClassDifference[] {
    const found = types.flatMap((type) => this.#forType({ ...question, type }));
    return groupsOf(found, kindOf).map((alike) => {
      const own = alike.map((each) => each.question.type);
      const others = types.filter((type) => !own.includes(type));
      const rest = others.length > 0 ? `all types except ${shownList(others, 'and')}` : 'all types';
      const isRest = standsForRest && own.includes(this.#plainType);
      return {
        ...alike[0],
        types: isRest ? rest : `type${own.length > 1 ? 's' : ''} ${shownList(own, 'and')}`,
      };
    });
  }

  /** The types that are rarely asked for are listed only where the usual ones do not change. */
  #forVariant(question: Question): ClassDifference[] {
    const isReverse = isAddressName(question.name);
    const every = [...new Set(['A', 'AAAA', ...this.#namedTypes, this.#plainType])];
    const usual = isReverse ? ['PTR'] : every;
    const found = this.#forTypes(question, usual, true);
    if (found.length > 0 && !isReverse) return found;
    if (found.length === 0) {
      const rare = [...new Set([...every, ...SPECIAL_TYPES])].filter((type) => !usual.includes(type));
      return this.#forTypes(question, rare, false).map((each) => ({ ...each, isRare: true }));
    }
    // A reverse name whose other types change in the same way is like any name.
    const wide = this.#forTypes(question, every, true);
    return wide.map(kindOf).join() === found.map(kindOf).join() ? wide : found;
  }

  /** Throws `OutOfSteps`. */
  differences(name: string, destination: Destination): ClassDifference[] {
    const question = questionFor(name, { destination });
    const usual = this.#forVariant(question);
    const others = this.#variants.map(([label, details]) => ({
      label,
      found: this.#forVariant({ ...question, ...details }),
    }));
    const narrowed = (each: ClassDifference, label: string) => ({
      ...each,
      conditions: [label, ...each.conditions],
    });
    const overTcp = others.find(({ label }) => label === 'over TCP')?.found.map(keyOf);
    const known = new Set(usual.map(keyOf));
    return [
      ...usual.map((each) => (overTcp?.includes(keyOf(each)) === false ? narrowed(each, 'over UDP') : each)),
      ...others.flatMap(({ label, found }) =>
        found.filter((each) => !known.has(keyOf(each))).map((each) => narrowed(each, label)),
      ),
    ];
  }
}
