import { remember } from '../../model/memo.ts';

/** Finds the things that have a key. */
export function indexBy<Thing>(
  things: readonly Thing[],
  keysOf: (thing: Thing) => readonly string[],
): (key: string) => Thing[] {
  const index = new Map<string, Thing[]>();
  for (const thing of things) {
    for (const key of new Set(keysOf(thing))) {
      const found = index.get(key);
      if (found) found.push(thing);
      else index.set(key, [thing]);
    }
  }
  return (key) => index.get(key) ?? [];
}

/** Finds the rows whose fields have the given values. Each set of fields is indexed when it is first asked for. */
export function indexByFields<Row extends object>(rows: Row[]): (where: Readonly<Record<string, unknown>>) => Row[] {
  const indexOf = remember((fields: string) =>
    indexBy(rows, (row) => [JSON.stringify(fields.split(',').map((field) => row[field as keyof Row]))]),
  );
  return (where) => {
    const fields = Object.keys(where).join(',');
    return fields ? indexOf(fields)(JSON.stringify(Object.values(where))) : rows;
  };
}
