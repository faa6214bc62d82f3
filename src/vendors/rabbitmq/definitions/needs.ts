import { destinationKey, type Entry, groupBy, keyOf, needsOf, sourceKey } from './entry.ts';
import { fieldsOf } from './json.ts';

const SPILL_KEYS = ['x-dead-letter-exchange', 'dead-letter-exchange', 'alternate-exchange'];

/** The exchanges that take this object's dead or unroutable messages. Without them those are dropped, silently. */
function spillsOf({ vhost, fields }: Entry): string[] {
  const tables = [fields.arguments, fields.definition, fieldsOf(fields.value).definition].map(fieldsOf);
  const names = tables.flatMap((table) => SPILL_KEYS.map((key) => table[key]));
  return names.filter((name) => typeof name === 'string').map((name) => keyOf('exchanges', vhost, name));
}

/** The keys of all that `holders` and `roots` rest on, directly or through `extras` that therefore stay. */
export function neededBy(holders: readonly Entry[], roots: Iterable<string>, extras: readonly Entry[]): Set<string> {
  const byKey = new Map(extras.map((entry) => [entry.key, entry]));
  const bindings = extras.filter(({ list }) => list === 'bindings');
  const outlets = groupBy(bindings, sourceKey);
  const needed = new Set<string>();
  const drained = new Set<string>();
  const open = [...holders];
  const keep = (key: string): void => {
    const entry = needed.has(key) ? undefined : byKey.get(key);
    needed.add(key);
    if (entry) open.push(entry);
  };
  /** Such an exchange is no use without where it leads. One that the file has is the file's to decide on. */
  const keepWithOutlets = (key: string): void => {
    if (drained.has(key) || !byKey.has(key)) return;
    drained.add(key);
    keep(key);
    for (const binding of outlets.get(key) ?? []) {
      keep(binding.key);
      if (binding.fields.destination_type === 'exchange') keepWithOutlets(destinationKey(binding));
    }
  };
  for (const key of roots) keep(key);
  for (const entry of open) {
    for (const key of needsOf(entry)) keep(key);
    for (const key of spillsOf(entry)) keepWithOutlets(key);
  }
  return needed;
}
