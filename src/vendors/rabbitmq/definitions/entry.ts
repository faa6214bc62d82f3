import { RESERVED_PREFIX } from '../../../model/tap.ts';
import { canonicalJson, type Fields, fieldsOf } from './json.ts';

/** The lists of a definitions file, each with the text fields that tell its objects apart. */
export const LISTS = {
  vhosts: ['name'],
  users: ['name'],
  permissions: ['user'],
  topic_permissions: ['user', 'exchange'],
  global_parameters: ['name'],
  parameters: ['component', 'name'],
  policies: ['name'],
  exchanges: ['name'],
  queues: ['name'],
  bindings: ['source', 'destination_type', 'destination'],
} as const;

export type List = keyof typeof LISTS;

/** A file keeps the last two among its `parameters`. */
export type Section = List | 'operator_policies' | 'limits';

/** One object of a definitions file. */
export interface Entry {
  list: List;
  section: Section;
  /** Equal for the same object in two files. */
  key: string;
  /** The vhost that it lives in. */
  vhost: string | null;
  /** Its own name, where it has one. */
  name: string;
  /** For people; never a secret. */
  label: string;
  /** As in the file. */
  fields: Fields;
}

const BUILT_IN_PREFIX = 'amq.';
const SECTION_OF_COMPONENT = new Map<unknown, Section>([
  ['operator_policy', 'operator_policies'],
  ['vhost-limits', 'limits'],
]);

export function livesInVhost(list: List): boolean {
  return list !== 'vhosts' && list !== 'users' && list !== 'global_parameters';
}

export function keyOf(list: List, vhost: string | null, ...identity: unknown[]): string {
  return JSON.stringify([list, vhost, ...identity]);
}

function labelOf(section: Section, fields: Fields): string {
  if (section === 'permissions') return String(fields.user);
  if (section === 'topic_permissions') return `${fields.user} on ${fields.exchange}`;
  return section === 'parameters' ? `${fields.component} ${fields.name}` : String(fields.name);
}

/** `showsVhost` is false where all objects are of one vhost. */
export function entryOf(list: List, fields: Fields, vhost: string | null, showsVhost = true): Entry {
  const section = (list === 'parameters' && SECTION_OF_COMPONENT.get(fields.component)) || list;
  const identity: unknown[] = LISTS[list].map((field) => fields[field]);
  let label = labelOf(section, fields);
  if (list === 'bindings') {
    const [routingKey, table] = [fields.routing_key ?? '', canonicalJson(fieldsOf(fields.arguments))];
    identity.push(routingKey, table);
    label = `${fields.source} -> ${fields.destination_type} ${fields.destination}, key ${JSON.stringify(routingKey)}`;
    if (table !== '{}') label += `, arguments ${table}`;
  }
  if (showsVhost && vhost !== null) label += ` (vhost ${vhost})`;
  const name = typeof fields.name === 'string' ? fields.name : '';
  return { list, section, key: keyOf(list, vhost, ...identity), vhost, name, label, fields };
}

export function sourceKey({ vhost, fields }: Entry): string {
  return keyOf('exchanges', vhost, fields.source);
}

export function destinationKey({ vhost, fields }: Entry): string {
  return keyOf(fields.destination_type === 'queue' ? 'queues' : 'exchanges', vhost, fields.destination);
}

/** The keys of the objects without which this one cannot exist. */
export function needsOf(entry: Entry): string[] {
  const { list, vhost, fields } = entry;
  if (vhost === null) return [];
  const needs = [keyOf('vhosts', null, vhost)];
  if (list === 'bindings') needs.push(sourceKey(entry), destinationKey(entry));
  if (list === 'permissions' || list === 'topic_permissions') needs.push(keyOf('users', null, fields.user));
  return needs;
}

export function hasTapName({ name }: Entry): boolean {
  return name.startsWith(RESERVED_PREFIX);
}

/** Of any installation. A user or vhost is never part of a tap, whatever it is called. */
export function isTapObject(entry: Entry): boolean {
  if (entry.list !== 'bindings') return entry.vhost !== null && hasTapName(entry);
  return [entry.fields.source, entry.fields.destination].some((end) => String(end).startsWith(RESERVED_PREFIX));
}

/** A queue that the broker named for one client, or a binding to one. */
export function isServerNamed({ list, name, fields }: Entry): boolean {
  if (list === 'queues') return name.startsWith(BUILT_IN_PREFIX);
  const isToQueue = list === 'bindings' && fields.destination_type === 'queue';
  return isToQueue && String(fields.destination).startsWith(BUILT_IN_PREFIX);
}

export function isClusterIdentity({ list, name }: Entry): boolean {
  return list === 'global_parameters' && (name === 'cluster_name' || name === 'internal_cluster_id');
}

/** What a broker makes for itself. */
export function isBuiltIn(entry: Entry): boolean {
  const { list, name } = entry;
  if (list === 'vhosts') return name === '/';
  if (list === 'exchanges') return name === '' || name.startsWith(BUILT_IN_PREFIX);
  const isBookkeeping = name === 'cluster_tags' || name === 'imported_definition_hash_value';
  return isClusterIdentity(entry) || (list === 'global_parameters' && isBookkeeping);
}

/** The user whose account or rights this is. */
export function accountOf({ list, name, fields }: Entry): string | null {
  if (list === 'users') return name;
  return list === 'permissions' || list === 'topic_permissions' ? String(fields.user) : null;
}

/** A shovel or federation link: setting one starts it, or starts it again. */
export function isLink({ list, fields }: Entry): boolean {
  return list === 'parameters' && /^(?:shovel|federation-upstream(?:-set)?)$/.test(String(fields.component));
}

/** `Map.groupBy` needs Node 21. */
export function groupBy<Item>(items: readonly Item[], keyFor: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyFor(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
