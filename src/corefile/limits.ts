/** In a Corefile and all that it imports. The 1 MiB of a ConfigMap holds about 180,000 ordinary words. */
export const MAX_WORDS = 270_000;

/** What imports, snippets and variables may add. */
export const MAX_EXPANDED_CHARACTERS = 2 * 1024 * 1024;

/** File names compared with the patterns of imports: each pattern with each name in its directory. */
export const MAX_GLOB_COMPARISONS = 5_000_000;

export const MAX_IMPORT_DEPTH = 100;

/** Linux's PATH_MAX. */
export const LONGEST_PATH = 4096;

/** Zones times bind addresses. One CIDR key can stand for 128 zones. */
export const MAX_LISTENERS = 50_000;

/** Counted apart for problems that deny and those that do not, so that lint cannot hide a fault. */
export const MAX_PROBLEMS = 1000;

/** Words read again to learn which other releases accept a fault. */
export const MAX_REREAD_WORDS = 500_000;

/** Keeps expansion linear, however often a snippet, file or variable is used. */
export class ExpansionBudget {
  #words = MAX_WORDS;
  #characters = MAX_EXPANDED_CHARACTERS;

  /** False from the first time that either limit is passed. */
  spend(words: number, characters: number): boolean {
    this.#words -= words;
    this.#characters -= characters;
    return !this.exhausted;
  }

  get hasWords(): boolean {
    return this.#words >= 0;
  }

  get exhausted(): boolean {
    return this.#words < 0 || this.#characters < 0;
  }
}
