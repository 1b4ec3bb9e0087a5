/** What imports, snippets and variables may add to a Corefile. A ConfigMap holds at most 1 MiB. */
export const MAX_EXPANDED_CHARACTERS = 2 * 1024 * 1024;
export const MAX_EXPANDED_WORDS = 250_000;

export const MAX_IMPORT_DEPTH = 100;

/** Zones times bind addresses. One CIDR key can stand for 128 zones. */
export const MAX_LISTENERS = 50_000;

/** Counted apart for problems that deny and those that do not, so that lint cannot hide a fault. */
export const MAX_PROBLEMS = 1000;

/** Words read again to learn which other releases accept a fault. */
export const MAX_REREAD_WORDS = 500_000;

/** Keeps expansion linear, however often a snippet, file or variable is used. */
export class ExpansionBudget {
  #words = MAX_EXPANDED_WORDS;
  #characters = MAX_EXPANDED_CHARACTERS;

  /** False from the first time that either limit is passed. */
  spend(words: number, characters: number): boolean {
    this.#words -= words;
    this.#characters -= characters;
    return !this.exhausted;
  }

  get exhausted(): boolean {
    return this.#words < 0 || this.#characters < 0;
  }
}
