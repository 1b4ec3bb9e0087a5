interface Table<Key, Value> {
  has(key: Key): boolean;
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

/** The value under a key, which is made first if there is none. */
export function entryOf<Key, Value>(table: Table<Key, Value>, key: Key, create: () => NoInfer<Value>): Value {
  if (!table.has(key)) table.set(key, create());
  return table.get(key) as Value;
}

const MAX_REMEMBERED = 200;

/** For a pure function that one review asks about the same few texts again and again. */
export function remembering<Key extends string | undefined, Value>(
  compute: (key: Key) => Value,
): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    if (known.size >= MAX_REMEMBERED) known.clear();
    return entryOf(known, key, () => compute(key));
  };
}
