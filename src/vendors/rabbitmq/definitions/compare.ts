import type { Entry } from './entry.ts';
import { canonicalJson, type Fields, fieldsOf, isFields } from './json.ts';
import { samePassword } from './passwords.ts';

/** Tags come as a list, or as one text with commas. */
export function tagsOf(tags: unknown): string[] {
  const list = Array.isArray(tags) ? tags.map(String) : String(tags ?? '').split(',');
  return [...new Set(list.map((tag) => tag.trim()).filter(Boolean))].sort();
}

/** Null where the file does not say. */
export function defaultQueueType(vhost: Fields): string | null {
  const type = vhost.default_queue_type ?? fieldsOf(vhost.metadata).default_queue_type;
  return typeof type === 'string' && type !== 'undefined' ? type : null;
}

/** Some versions export a classic queue's type as "undefined". */
export function declaredQueueType({ fields }: Entry): unknown {
  const type = fieldsOf(fields.arguments)['x-queue-type'];
  return type === 'undefined' || type === null ? 'classic' : type;
}

/** The import would take "undefined" for a type, and no client could then declare the queue. The same entry if it has none. */
export function withQueueTypes(entry: Entry): Entry {
  const { list, fields } = entry;
  const [table, metadata] = [fieldsOf(fields.arguments), fieldsOf(fields.metadata)];
  if (list === 'queues' && table['x-queue-type'] !== declaredQueueType(entry))
    return { ...entry, fields: { ...fields, arguments: { ...table, 'x-queue-type': 'classic' } } };
  if (list !== 'vhosts' || metadata.default_queue_type !== 'undefined') return entry;
  const { default_queue_type: _, ...known } = metadata;
  return { ...entry, fields: { ...fields, metadata: known } };
}

/** The import takes a flag as text too. */
export function flagOf(value: unknown, otherwise: boolean): boolean {
  return value === undefined || value === null ? otherwise : String(value) === 'true';
}

function flatten(prefix: string, table: unknown): Fields {
  if (!isFields(table)) return Array.isArray(table) && table.length === 0 ? {} : { [prefix]: table };
  return Object.fromEntries(Object.entries(table).map(([key, value]) => [`${prefix}.${key}`, value]));
}

/** What tells two versions of an object apart, with the import's defaults filled in. */
export function traitsOf(entry: Entry): Fields {
  const { fields } = entry;
  switch (entry.list) {
    case 'vhosts': {
      const { description, tags } = { ...fields, ...fieldsOf(fields.metadata) };
      return { description, tags: tags && tagsOf(tags), default_queue_type: defaultQueueType(fields) };
    }
    case 'users':
      return { tags: tagsOf(fields.tags), ...flatten('limits', fields.limits) };
    case 'permissions':
    case 'topic_permissions':
      return { configure: fields.configure, write: fields.write, read: fields.read };
    case 'global_parameters':
    case 'parameters':
      return flatten('value', fields.value);
    case 'policies':
      return {
        pattern: fields.pattern,
        'apply-to': fields['apply-to'] ?? 'all',
        priority: fields.priority ?? 0,
        ...flatten('definition', fields.definition),
      };
    case 'exchanges':
    case 'queues': {
      const { 'arguments.x-queue-type': _, ...table } = flatten('arguments', fields.arguments);
      const kind =
        entry.list === 'queues'
          ? { type: declaredQueueType(entry) ?? 'classic' }
          : { type: fields.type, internal: flagOf(fields.internal, false) };
      return {
        ...kind,
        durable: flagOf(fields.durable, true),
        auto_delete: flagOf(fields.auto_delete, false),
        ...table,
      };
    }
    case 'bindings':
      return {};
  }
}

/** The import never changes these once they exist. */
export function isImmutable({ list }: Entry): boolean {
  return list === 'queues' || list === 'exchanges';
}

/**
 * The fields in which the broker's object is not as wanted. Only a queue's or exchange's values are shown: others
 * can be secret. `vhostQueueType` is what a queue that names no type would become.
 */
export function differences(wanted: Entry, live: Entry, vhostQueueType: string | null): string[] {
  if (wanted.list === 'bindings') return [];
  const [want, have] = [traitsOf(wanted), traitsOf(live)];
  if (wanted.list === 'queues' && declaredQueueType(wanted) === undefined && have.type === vhostQueueType) {
    want.type = have.type;
  }
  const counts = (field: string): boolean => {
    // 3.10 exports nothing of a vhost but its name, and the import only adds to a user's limits.
    if (wanted.list === 'vhosts') return (want[field] ?? null) !== null && 'metadata' in live.fields;
    return wanted.list !== 'users' || field in want;
  };
  const show = (value: unknown): string => (value === undefined ? 'absent' : canonicalJson(value));
  const fields = [...new Set([...Object.keys(want), ...Object.keys(have)])]
    .filter((field) => want[field] !== have[field] && counts(field))
    .filter((field) => canonicalJson(want[field]) !== canonicalJson(have[field]))
    .sort();
  if (wanted.list === 'users' && !samePassword(wanted.fields, live.fields)) fields.unshift('password');
  if (!isImmutable(wanted)) return fields;
  return fields.map((field) => `${field} is ${show(have[field])} on the broker and ${show(want[field])} in the backup`);
}
