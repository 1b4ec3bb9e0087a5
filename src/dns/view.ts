// Which clients a view takes (plugin/view/view.go, plugin/pkg/expression).
import type { ViewConfig } from '../corefile/config.js';
import type { Word } from '../corefile/words.js';
import { type Expression, OTHER, typeOf } from '../go/expression-tree.js';
import { readExpression } from '../go/expression.js';
import { formatIP, hasLeadingZero, parseCIDR, parseIP } from '../go/net.js';
import { AddressSet } from './address-set.js';
import { networksStartingWith } from './client-prefix.js';
import type { Question } from './types.js';
import { CHARACTERS_PER_STEP, NOT_RUN, search, type Walk } from './walk.js';

/** The clients for whom a condition may end each way. A failure anywhere makes the whole view false. */
interface Truth {
  readonly yes: AddressSet;
  readonly no: AddressSet;
  readonly fails: AddressSet;
}

type ViewComparison = Extract<Expression, { kind: 'binary' }>;

const { ALL, NONE } = AddressSet;
const TRUE: Truth = { yes: ALL, no: NONE, fails: NONE };
const FALSE: Truth = { yes: NONE, no: ALL, fails: NONE };
const EITHER: Truth = { yes: ALL, no: ALL, fails: NONE };
const FAILS: Truth = { yes: NONE, no: NONE, fails: ALL };
const ANYTHING: Truth = { yes: ALL, no: ALL, fails: ALL };

const truthOf = (holds: boolean): Truth => (holds ? TRUE : FALSE);
const onlyFor = (yes: AddressSet): Truth => ({ yes, no: ALL.without(yes), fails: NONE });
const negated = ({ yes, no, fails }: Truth): Truth => ({ yes: no, no: yes, fails });
const isClientIp = (node: Expression | undefined): boolean =>
  node?.kind === 'call' && node.name === 'client_ip';

const TEXT_TESTS = new Map<string, (text: string, part: string) => boolean>([
  ['contains', (text, part) => text.includes(part)],
  ['startsWith', (text, part) => text.startsWith(part)],
  ['endsWith', (text, part) => text.endsWith(part)],
]);

class Evaluation {
  readonly #walk: Walk;
  readonly #facts: ReadonlyMap<string, string | undefined>;

  constructor({ name, type, class: inClass, protocol, destination }: Question, walk: Walk) {
    this.#walk = walk;
    this.#facts = new Map([
      ['name', name],
      ['type', type],
      ['class', inClass],
      ['proto', destination.scheme === 'dns' ? protocol : undefined],
      ['server_port', String(destination.port)],
    ]);
  }

  /** An operand counts only for the clients that those before it have let through. */
  all(operands: readonly Expression[], turn = (truth: Truth) => truth): Truth {
    let { yes, no, fails } = TRUE;
    for (const operand of operands) {
      if (yes.isEmpty) break;
      const next = turn(this.#condition(operand));
      this.#walk.budget.spend(yes.size + no.size + fails.size + next.yes.size);
      no = no.union(yes.intersect(next.no));
      fails = fails.union(yes.intersect(next.fails));
      yes = yes.intersect(next.yes);
    }
    return { yes, no, fails };
  }

  #condition(node: Expression): Truth {
    this.#walk.budget.spend(1);
    if (node.kind === 'boolean') return truthOf(node.value);
    if (node.kind === 'not') return negated(this.#condition(node.operand));
    if (node.kind === 'and') return this.all(node.operands);
    if (node.kind === 'or') return negated(this.all(node.operands, negated));
    if (node.kind === 'binary') return this.#compare(node);
    if (node.kind === 'call' && node.name === 'incidr') return this.#inNetwork(node.args);
    const type = typeOf(node);
    if (type === undefined) return ANYTHING;
    return type === 'boolean' ? EITHER : FAILS;
  }

  #text(node: Expression | undefined): string | undefined {
    if (node?.kind === 'call') return node.args.length === 0 ? this.#facts.get(node.name) : undefined;
    if (node?.kind !== 'string') return undefined;
    this.#walk.budget.spend(node.value.length / CHARACTERS_PER_STEP);
    return node.value;
  }

  #inNetwork([address, range]: readonly Expression[]): Truth {
    const text = this.#text(range);
    if (text === undefined) return ANYTHING;
    const network = hasLeadingZero(text) ? undefined : parseCIDR(text);
    if (network === undefined) return FAILS;
    return isClientIp(address) ? onlyFor(AddressSet.of([network])) : ANYTHING;
  }

  #compare({ operator, left, right }: ViewComparison): Truth {
    if (operator === 'in') return right.kind === 'list' ? this.#isAmong(left, right.items) : ANYTHING;
    if (operator !== '==' && operator !== '!=') return this.#search(operator, left, right);
    const equal = isClientIp(right) ? this.#isAmong(right, [left]) : this.#isAmong(left, [right]);
    return operator === '==' ? equal : negated(equal);
  }

  #isAmong(subject: Expression, items: readonly Expression[]): Truth {
    this.#walk.budget.spend(items.length);
    if ([subject, ...items].some((node) => typeOf(node) === undefined)) return ANYTHING;
    const texts = items.flatMap((item) => this.#text(item) ?? []);
    if (texts.length < items.length) return EITHER;
    if (!isClientIp(subject)) {
      const text = this.#text(subject);
      return text === undefined ? EITHER : truthOf(texts.includes(text));
    }
    // The address is compared as text, so only Go's own spelling of it is ever equal.
    const networks = texts.flatMap((text) => {
      const ip = parseIP(text);
      return ip !== undefined && formatIP(ip) === text ? [{ ip, prefix: ip.length * 8 }] : [];
    });
    return onlyFor(AddressSet.of(networks));
  }

  #search(operator: string, left: Expression, right: Expression): Truth {
    const [text, part] = [this.#text(left), this.#text(right)];
    const networks =
      isClientIp(left) && part !== undefined ? networksStartingWith(operator, part) : undefined;
    if (networks !== undefined) {
      this.#walk.budget.spend(networks.length);
      return onlyFor(AddressSet.of(networks));
    }
    if (text === undefined || part === undefined)
      return typeOf(left) !== undefined && ['string', 'number'].includes(right.kind) ? EITHER : ANYTHING;
    const holds = operator === 'matches' ? this.#matches(text, part) : TEXT_TESTS.get(operator)?.(text, part);
    return holds === undefined ? ANYTHING : truthOf(holds);
  }

  #matches(text: string, source: string): boolean | undefined {
    const found = search(source, text, this.#walk);
    return found === NOT_RUN ? undefined : found !== undefined;
  }
}

const treeOf = ({ text, unknown }: Word): Expression =>
  unknown === true ? OTHER : readExpression(text).tree;

const treesOfViews = new WeakMap<ViewConfig, readonly Expression[]>();

/** The question's clients for whom the view holds. Undefined where that rests on what is not modelled. */
export function clientsInView(view: ViewConfig, question: Question, walk: Walk): AddressSet | undefined {
  const trees = treesOfViews.get(view) ?? view.expressions.map(treeOf);
  treesOfViews.set(view, trees);
  const { yes, no, fails } = new Evaluation(question, walk).all(trees);
  const inside = question.clients.intersect(yes);
  return inside.intersect(no.union(fails)).isEmpty ? inside : undefined;
}
