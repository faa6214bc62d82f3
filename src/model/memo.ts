interface Memory<Key, Value> {
  has(key: Key): boolean;
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

/** Computes once for each key. By default the result is kept for as long as the returned function is. */
export function remember<Key, Value>(
  compute: (key: Key) => Value,
  known: NoInfer<Memory<Key, Value>> = new Map(),
): (key: Key) => Value {
  return (key) => {
    if (known.has(key)) return known.get(key) as Value;
    const value = compute(key);
    known.set(key, value);
    return value;
  };
}

/** Computes when first asked, and never again. */
export function once<Value>(compute: () => Value): () => Value {
  const known = remember<null, Value>(compute);
  return () => known(null);
}
