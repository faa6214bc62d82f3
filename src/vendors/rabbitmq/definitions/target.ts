import { Failure } from '../../../model/failure.ts';
import { readExchange } from '../exchange.ts';
import type { RabbitNode } from '../node.ts';
import { defaultQueueType, differences } from './compare.ts';
import type { Document } from './document.ts';
import { type Entry, keyOf } from './entry.ts';
import { readBroker } from './export.ts';
import { fieldsOf } from './json.ts';

/** The exchanges that every vhost has, and no export lists. */
const STOCK_EXCHANGES = ['amq.direct', 'amq.fanout', 'amq.headers', 'amq.match', 'amq.topic', 'amq.rabbitmq.trace'];

/** A broker's export, by key. */
export class Live {
  readonly document: Document;
  readonly entries: ReadonlyMap<string, Entry>;

  constructor(document: Document) {
    this.document = document;
    this.entries = new Map(document.entries.map((entry) => [entry.key, entry]));
  }

  queueTypeIn(vhost: string | null): string | null {
    const { isVhost, root } = this.document;
    return defaultQueueType(isVhost ? root : fieldsOf(this.entries.get(keyOf('vhosts', null, vhost))?.fields));
  }

  /** Null if the broker lacks it. */
  differencesFrom(wanted: Entry): string[] | null {
    const live = this.entries.get(wanted.key);
    if (!live) return null;
    return differences(wanted, live, wanted.list === 'queues' ? this.queueTypeIn(wanted.vhost) : null);
  }
}

/** What a plan needs to know of the broker that it is for. */
export interface Target {
  live: Live;
  /** The one vhost to restore into does not exist yet. `live` then has the file's settings for it, and no objects. */
  isNewVhost: boolean;
  account: { username: string; password: string };
  /** Null where the broker does not say. */
  exchangeTypes: readonly string[] | null;
  plugins: readonly string[] | null;
  /** Keys of things that exist, or come with their vhost, although no export lists them. */
  unlisted: ReadonlySet<string>;
}

export function isAtLeast({ live }: Target, version: string): boolean {
  return (live.document.version ?? version).localeCompare(version, 'en', { numeric: true }) >= 0;
}

type Named = { name: string };

async function pluginsOf({ management }: RabbitNode): Promise<string[] | null> {
  const nodes = await management.get<{ applications?: Named[]; enabled_plugins?: string[] }[]>(['nodes'], {
    columns: 'applications.name,enabled_plugins',
  });
  // Both come with the statistics, which are late after a start and can be off.
  const running = (nodes ?? []).flatMap(({ applications = [] }) => applications.map(({ name }) => name));
  return running.length > 0 ? [...running, ...(nodes ?? []).flatMap((node) => node.enabled_plugins ?? [])] : null;
}

/** Plugins and settings add `amq.` exchanges of their own, so those that the file binds are looked up. */
async function builtInExchanges({ management }: RabbitNode, file: Document): Promise<string[]> {
  const found: string[] = [];
  const asked = new Set<string>();
  for (const { list, vhost, fields } of file.entries) {
    if (list !== 'bindings' || vhost === null) continue;
    const ends = fields.destination_type === 'exchange' ? [fields.source, fields.destination] : [fields.source];
    for (const name of ends.map(String).filter((end) => end.startsWith('amq.'))) {
      const key = keyOf('exchanges', vhost, name);
      if (asked.has(key)) continue;
      asked.add(key);
      if (STOCK_EXCHANGES.includes(name) || (await readExchange(management, vhost, name))) found.push(key);
    }
  }
  return found;
}

function nullIfMissing(error: unknown): null {
  if (error instanceof Failure && error.code === 'NOT_FOUND') return null;
  throw error;
}

export async function readTarget(node: RabbitNode, file: Document, vhost: string | null): Promise<Target> {
  const [document, overview, plugins, exchanges] = await Promise.all([
    readBroker(node, vhost).catch(nullIfMissing),
    node.management.get<{ exchange_types?: Named[]; rabbitmq_version?: string }>(['overview'], {
      columns: 'exchange_types.name,rabbitmq_version',
    }),
    pluginsOf(node),
    builtInExchanges(node, file),
  ]);
  return {
    live: new Live(document ?? { ...file, entries: [], version: overview?.rabbitmq_version ?? null }),
    isNewVhost: document === null,
    account: await node.account(),
    exchangeTypes: overview?.exchange_types?.map(({ name }) => name) ?? null,
    plugins,
    unlisted: new Set(vhost === null ? exchanges : [...exchanges, keyOf('vhosts', null, vhost)]),
  };
}
