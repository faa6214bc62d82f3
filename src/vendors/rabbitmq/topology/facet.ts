import { Failure } from '../../../model/failure.ts';
import { type Call, type Management, type Path, whyNotAddressable } from '../management.ts';
import type { RabbitNode } from '../node.ts';
import * as items from './items.ts';
import type { TopologyFacet, TopologyItems, TopologyKind } from './model.ts';

type Read = (path: Path, query?: Call['query']) => Promise<items.Raw[]>;

/** `scoped` adds the vhost, if there is one, to the path. */
type Reader<Kind extends TopologyKind> = (scoped: Read, whole: Read) => Promise<TopologyItems[Kind][]>;

const NO_STATISTICS = { disable_stats: 'true' };
/** Asks the queues themselves. The statistics lag by five seconds and more. */
const LIVE_TOTALS = { ...NO_STATISTICS, enable_queue_totals: 'true' };
const STATISTICS_COLUMNS = {
  columns:
    'name,vhost,messages,messages_ready,messages_unacknowledged,consumers,operator_policy,effective_policy_definition',
};

function joined<Item>(
  rows: items.Raw[],
  extras: items.Raw[],
  itemOf: (row: items.Raw, extra: items.Raw | undefined) => Item,
): Item[] {
  const keyOf = ({ name, vhost }: items.Raw): string => items.identity(name, vhost).key;
  const extraAt = new Map(extras.map((extra) => [keyOf(extra), extra]));
  return rows.map((row) => itemOf(row, extraAt.get(keyOf(row))));
}

/** For what needs a plugin or a tag of its own, and whose absence leaves a field null. */
function noneIfRefused(error: unknown): never[] {
  if (error instanceof Failure) return [];
  throw error;
}

const READERS: { [Kind in TopologyKind]: Reader<Kind> } = {
  vhosts: async (_, whole) => (await whole(['vhosts'], NO_STATISTICS)).map(items.vhostOf),
  exchanges: async (scoped) => (await scoped(['exchanges'], NO_STATISTICS)).map(items.exchangeOf),
  async queues(scoped) {
    const lists = await Promise.all([scoped(['queues'], LIVE_TOTALS), scoped(['queues'], STATISTICS_COLUMNS)]);
    return joined(...lists, items.queueOf);
  },
  bindings: async (scoped) => items.bindingsOf(await scoped(['bindings'])),
  policies: async (scoped) => (await scoped(['policies'])).map((row) => items.policyOf(row, false)),
  operatorPolicies: async (scoped) => (await scoped(['operator-policies'])).map((row) => items.policyOf(row, true)),
  async shovels(scoped) {
    const rows = await scoped(['parameters', 'shovel']);
    return joined(rows, rows.length > 0 ? await scoped(['shovels']).catch(noneIfRefused) : [], items.shovelOf);
  },
  federationUpstreams: async (scoped) => (await scoped(['parameters', 'federation-upstream'])).map(items.upstreamOf),
  users: async (_, whole) => (await whole(['users'])).map(items.userOf),
  permissions: async (_, whole) => (await whole(['permissions'])).map(items.permissionOf),
  topicPermissions: async (_, whole) => (await whole(['topic-permissions'])).map(items.topicPermissionOf),
};

function readerOn(management: Management, vhost: string | null): Read {
  const scope = vhost && !whyNotAddressable(vhost) ? [vhost] : [];
  return async (path, query) => {
    const rows = await management.getExact<unknown>([...path, ...scope], query);
    if (Array.isArray(rows)) return rows;
    // There is no such vhost.
    if (rows === null && scope.length > 0) return [];
    throw management.notManagement();
  };
}

export function rabbitTopology(named: (node: string) => RabbitNode): TopologyFacet {
  return {
    list(node, kind, vhost) {
      const { management } = named(node);
      return READERS[kind](readerOn(management, vhost), readerOn(management, null));
    },
    seesEveryVhost: async (node) => (await named(node).management.tags()).includes('administrator'),
    async unreadVhosts(node) {
      const { management } = named(node);
      const tags = await management.tags();
      if (tags.includes('administrator')) return [];
      if (!tags.includes('monitoring')) {
        const message = "To know which vhosts it may not enter, give Tapline's broker user the tag `monitoring`.";
        throw new Failure('BROKER_UNAUTHORIZED', message);
      }
      const read = readerOn(management, null);
      // Every vhost has built-in exchanges.
      const [vhosts, exchanges] = await Promise.all([
        read(['vhosts'], NO_STATISTICS),
        read(['exchanges'], { ...NO_STATISTICS, columns: 'vhost' }),
      ]);
      const entered = new Set(exchanges.map(({ vhost }) => vhost));
      return vhosts.flatMap(({ name }) => (entered.has(name) ? [] : String(name))).sort();
    },
  };
}
