import { destinationKey, type Entry, groupBy, keyOf, needsOf, sourceKey } from './entry.ts';
import { fieldsOf } from './json.ts';

const FALLBACK_KEYS = ['x-dead-letter-exchange', 'dead-letter-exchange', 'alternate-exchange'];

/** The exchanges that take this object's dead or unroutable messages. Without them those are dropped, silently. */
function fallbacksOf({ vhost, fields }: Entry): string[] {
  const tables = [fields.arguments, fields.definition, fieldsOf(fields.value).definition].map(fieldsOf);
  const names = tables.flatMap((table) => FALLBACK_KEYS.map((key) => table[key]));
  return names.filter((name) => typeof name === 'string').map((name) => keyOf('exchanges', vhost, name));
}

/** The keys of all that `staying` and `roots` rest on, directly or through `extras` that therefore stay. */
export function neededBy(staying: readonly Entry[], roots: Iterable<string>, extras: readonly Entry[]): Set<string> {
  const byKey = new Map(extras.map((entry) => [entry.key, entry]));
  const bindings = extras.filter(({ list }) => list === 'bindings');
  const bySource = groupBy(bindings, sourceKey);
  const needed = new Set<string>();
  const followed = new Set<string>();
  const open = [...staying];
  const keep = (key: string): void => {
    const entry = needed.has(key) ? undefined : byKey.get(key);
    needed.add(key);
    if (entry) open.push(entry);
  };
  /** Such an exchange is no use without where it leads. One that the file has is the file's to decide on. */
  const keepWithBindings = (key: string): void => {
    if (followed.has(key) || !byKey.has(key)) return;
    followed.add(key);
    keep(key);
    for (const binding of bySource.get(key) ?? []) {
      keep(binding.key);
      if (binding.fields.destination_type === 'exchange') keepWithBindings(destinationKey(binding));
    }
  };
  for (const key of roots) keep(key);
  for (const entry of open) {
    for (const key of needsOf(entry)) keep(key);
    for (const key of fallbacksOf(entry)) keepWithBindings(key);
  }
  return needed;
}
