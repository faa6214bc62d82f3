import { Failure } from '../../../model/failure.ts';
import { type Hazard, hazard } from '../../../model/hazard.ts';
import { remember } from '../../../model/memo.ts';
import type { BindingRow } from '../binding-row.ts';
import { type Exchange, readExchange } from '../exchange.ts';
import type { Management } from '../management.ts';
import type { BindingDefinition, OwnedBinding, RabbitRouting } from './model.ts';
import type { PolicyRow } from './policy-matching.ts';
import { bindingOf, bindingPath, NO_STATISTICS, type QueueRow } from './rows.ts';

/** For more resources than this in a vhost, one listing is cheaper than a request for each. */
const FEW = 8;
const QUEUE_COLUMNS = { ...NO_STATISTICS, columns: 'name,type,durable,auto_delete,exclusive,arguments' };

type BindingNamed = Pick<OwnedBinding, 'kind' | 'name'> & {
  spec: Pick<BindingDefinition, 'vhost' | 'source' | 'destination'>;
};

/** One look at one vhost, which reads nothing twice. Null stands for what does not exist. */
export interface VhostReader {
  exchange(name: string): Promise<Exchange | null>;
  queue(name: string): Promise<QueueRow | null>;
  policy(name: string): Promise<PolicyRow | null>;
  binding(named: BindingNamed): Promise<BindingRow | null>;
  /** The hazard, if the vhost itself does not exist. */
  absence(): Promise<Hazard[]>;
}

export function vhostReader(management: Management, vhost: string, isForMany = false): VhostReader {
  function listing<Row>(list: string, keyOf: (row: Row) => string, query?: Record<string, string>) {
    return remember<void, Promise<Map<string, Row> | null>>(async () => {
      const rows = await management.get<Row[]>([list, vhost], query);
      return rows && new Map(rows.map((row) => [keyOf(row), row]));
    });
  }
  const byName = ({ name }: { name: string }): string => name;
  const keyOf = ({ kind, name }: BindingNamed): string => `${kind} ${name}`;
  const exchanges = listing<Exchange>('exchanges', byName, NO_STATISTICS);
  const queues = listing<QueueRow>('queues', byName, QUEUE_COLUMNS);
  const policies = listing<PolicyRow>('policies', byName);
  const bindings = listing<BindingRow>('bindings', (row) => keyOf(bindingOf(vhost, row)));

  async function find<Row>(all: () => Promise<Map<string, Row> | null>, key: string, one: () => Promise<Row | null>) {
    if (!isForMany) return one();
    try {
      return (await all())?.get(key) ?? null;
    } catch (error) {
      // One object that the broker cannot show fails its whole list.
      if (error instanceof Failure && error.code === 'REFUSED') return one();
      throw error;
    }
  }

  return {
    exchange: remember((name) => find(exchanges, name, () => readExchange(management, vhost, name))),
    queue: remember((name) => find(queues, name, () => management.get(['queues', vhost, name], QUEUE_COLUMNS))),
    policy: async (name) => (await policies())?.get(name) ?? null,
    binding: (named) =>
      find(bindings, keyOf(named), async () => {
        const rows = await management.get<BindingRow[]>(bindingPath(named.kind, named.spec));
        return rows?.find((row) => bindingOf(vhost, row).name === named.name) ?? null;
      }),
    async absence() {
      const message = `The vhost ${JSON.stringify(vhost)} does not exist. Check its spelling, or create it.`;
      return (await policies()) ? [] : [hazard('BLOCKING', 'SOURCE_MISSING', message)];
    },
  };
}

export function readersFor(
  management: Management,
  resources: readonly RabbitRouting[],
): (vhost: string) => VhostReader {
  const counts = new Map<string, number>();
  for (const { spec } of resources) counts.set(spec.vhost, (counts.get(spec.vhost) ?? 0) + 1);
  return remember((vhost) => vhostReader(management, vhost, (counts.get(vhost) ?? 0) > FEW));
}
