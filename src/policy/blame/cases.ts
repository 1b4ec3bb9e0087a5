// What the conditions of an excuse may look at.
import type { Change } from '../../kube/change.js';
import type { Place } from '../../kube/place.js';
import type { Worlds } from '../../model/world.js';
import type { Comparison } from '../comparison.js';
import type { Finding } from '../finding.js';
import type { RuleFault } from '../rule.js';
import type { RuleId } from '../rules/index.js';

export interface ChangeCase {
  readonly change: Change;
  readonly worlds: Worlds;
  readonly today: string;
  /** The rules that deny the change whatever has become of its counterparts. */
  readonly deniedAlone: () => ReadonlySet<RuleId>;
}

export interface FaultCase extends ChangeCase {
  readonly fault: RuleFault<RuleId>;
  /** Where it is reported. */
  readonly place: Place;
  readonly comparison: Comparison;
  /** What the same rule finds before the change. */
  readonly earlier: () => readonly RuleFault[];
}

export interface WriteCase extends ChangeCase {
  /** Those that the entries above have left. */
  readonly denials: readonly Finding[];
}
