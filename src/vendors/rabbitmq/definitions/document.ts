import { Failure } from '../../../model/failure.ts';
import { type Entry, entryOf, LISTS, type List, livesInVhost } from './entry.ts';
import { type Fields, isFields } from './json.ts';

/** A definitions file, whether exported or written by hand. */
export interface Document {
  root: Fields;
  isVhost: boolean;
  version: string | null;
  entries: Entry[];
  /** Lists that the import would pass over without a word. */
  unknownLists: string[];
}

const LIST_NAMES = Object.keys(LISTS) as List[];
const CLUSTER_LISTS: List[] = ['vhosts', 'users', 'permissions', 'topic_permissions', 'global_parameters'];
/** A vhost's export repeats these outside its sections. */
const VHOST_METADATA = ['limits', 'tags'];

function invalid(message: string): Failure {
  return new Failure('INVALID_INPUT', `These RabbitMQ definitions cannot be read: ${message}.`);
}

export function isDefinitions(root: unknown): root is Fields {
  if (!isFields(root)) return false;
  if ('rabbit_version' in root || 'rabbitmq_version' in root) return true;
  // An Artemis backup has `queues` too.
  return !('addresses' in root) && LIST_NAMES.some((list) => list in root);
}

function itemsOf(root: Fields, list: List): Fields[] {
  const items = list in root ? root[list] : [];
  if (!Array.isArray(items)) throw invalid(`"${list}" must be a list, in square brackets`);
  const index = items.findIndex((item) => !isFields(item));
  if (index >= 0) throw invalid(`${list}[${index}] must be an object`);
  return items;
}

/** Only 4.x says which it is. A vhost's export from 3.10 names the vhost in its policies, but nowhere else. */
function isOfOneVhost(root: Fields): boolean {
  if (root.rabbitmq_definition_format === 'single_virtual_host') return true;
  if (root.rabbitmq_definition_format === 'cluster' || CLUSTER_LISTS.some((list) => list in root)) return false;
  const topology = (['queues', 'exchanges', 'bindings'] as const).flatMap((list) => itemsOf(root, list));
  if (topology.length > 0) return !topology.some((item) => 'vhost' in item);
  if ('rabbit_version' in root && 'queues' in root) return true;
  return ![...itemsOf(root, 'policies'), ...itemsOf(root, 'parameters')].some((item) => 'vhost' in item);
}

function checkShape(list: List, fields: Fields, index: number, needsVhost: boolean): void {
  const wrong = (field: string, what: string): Failure => invalid(`${list}[${index}] needs "${field}" as ${what}`);
  for (const field of LISTS[list]) if (typeof fields[field] !== 'string') throw wrong(field, 'text');
  if (needsVhost && typeof fields.vhost !== 'string') throw wrong('vhost', "text, like all in a whole broker's file");
  const table = fields.arguments ?? {};
  if (!isFields(table) && !(Array.isArray(table) && table.length === 0)) throw wrong('arguments', 'an object');
  if (list !== 'bindings') return;
  if (typeof (fields.routing_key ?? '') !== 'string') throw wrong('routing_key', 'text');
  if (fields.destination_type !== 'queue' && fields.destination_type !== 'exchange') {
    throw wrong('destination_type', '"queue" or "exchange"');
  }
}

/** The objects of a vhost's file are placed in `vhost`, whichever they came from. */
export function readDocument(root: Fields, vhost: string | null): Document {
  const isVhost = isOfOneVhost(root);
  const entries = LIST_NAMES.flatMap((list) => {
    const items = itemsOf(root, list);
    if (isVhost && items.length > 0 && CLUSTER_LISTS.includes(list)) {
      throw invalid(`they are marked as one vhost's, but have "${list}", which the import would ignore`);
    }
    return items.map((fields, index) => {
      checkShape(list, fields, index, !isVhost && livesInVhost(list));
      const home = isVhost ? (vhost ?? '') : livesInVhost(list) ? String(fields.vhost) : null;
      return entryOf(list, fields, home, !isVhost);
    });
  });
  const version = root.rabbitmq_version ?? root.rabbit_version;
  const unknownLists = Object.entries(root)
    .filter(([, items]) => Array.isArray(items) && items.length > 0)
    .map(([name]) => name)
    .filter((name) => !Object.hasOwn(LISTS, name) && !VHOST_METADATA.includes(name));
  return { root, isVhost, version: typeof version === 'string' ? version : null, entries, unknownLists };
}
