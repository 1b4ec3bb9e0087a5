const NONE: readonly never[] = [];

/** An array that has grown keeps room for 16 more items. Over 25,000 server blocks, that is megabytes. */
export const trimmed = <Item>(items: readonly Item[]): readonly Item[] =>
  items.length === 0 ? NONE : items.slice();
