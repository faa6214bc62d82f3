import { Failure } from '../../../model/failure.ts';
import type { Declared } from '../../../model/resource.ts';
import type { InstallRequest } from '../../../reconcile/changes/input.ts';
import type { BindingRow } from '../binding-row.ts';
import type { Exchange } from '../exchange.ts';
import type { Management } from '../management.ts';
import { BROKER_PREFIX, bindingRequest, exchangeRequest, policyRequest, queueRequest } from './input.ts';
import { awaited, partsOfName, QUEUE_TYPES, type RabbitRouting } from './model.ts';
import type { PolicyRow } from './policy-matching.ts';
import { vhostReader } from './reader.ts';
import { bindingOf, exchangeOf, NO_STATISTICS, policyOf, type QueueRow, queueOf } from './rows.ts';
import { validateRouting } from './validate.ts';

type Found = Pick<Declared, 'kind' | 'name' | 'spec'>;

export async function readRunning(
  management: Management,
  { kind, name }: Omit<Found, 'spec'>,
): Promise<Found['spec'] | null> {
  const [vhost = '', first = '', destination = ''] = partsOfName(name);
  const read = vhostReader(management, vhost);
  async function specOf<Row, Spec>(reading: Promise<Row | null>, of: (vhost: string, row: Row) => Spec) {
    const row = await reading;
    return row && { ...of(vhost, row), onDrift: 'REPORT' as const };
  }
  if (kind === 'POLICY') return specOf(read.policy(first), policyOf);
  if (kind === 'EXCHANGE') return specOf(read.exchange(first), exchangeOf);
  if (kind === 'RABBITMQ_QUEUE') return specOf(read.queue(first), queueOf);
  if (kind !== 'QUEUE_BINDING' && kind !== 'EXCHANGE_BINDING') return null;
  const named = { kind, name, spec: { vhost, source: first, destination } };
  return specOf(read.binding(named), (_, row) => bindingOf(vhost, row).spec);
}

/** Nothing, for what no install would take: the broker's own, a tap's, and values that do not read back. */
function installable<Spec>(
  request: (input: Spec & { broker: string }) => InstallRequest<RabbitRouting>,
  spec: Spec,
): Found[] {
  try {
    const { wanted } = request({ ...spec, broker: '' });
    return validateRouting(wanted as RabbitRouting).length === 0 ? [wanted] : [];
  } catch (error) {
    if (error instanceof Failure) return [];
    throw error;
  }
}

/** Federation marks what it makes for itself. */
function lasts({ durable, auto_delete, arguments: args }: Exchange | QueueRow): boolean {
  return durable && !auto_delete && !('x-expires' in args) && !('x-internal-purpose' in args);
}

/** Of every vhost that the broker shows to Tapline's user. */
export async function listAdoptable(management: Management): Promise<Found[]> {
  async function all<Row>(list: string): Promise<(Row & { vhost: string })[]> {
    const rows = await management.get<(Row & { vhost: string })[]>([list], NO_STATISTICS);
    if (!rows) throw management.notManagement();
    return rows;
  }
  const [allExchanges, allQueues, allBindings, policies] = await Promise.all([
    all<Exchange>('exchanges'),
    all<QueueRow>('queues'),
    all<BindingRow>('bindings'),
    all<PolicyRow>('policies'),
  ]);
  const exchanges = allExchanges.filter(lasts);
  const queues = allQueues.filter(
    (row) =>
      lasts(row) && !row.exclusive && !row.name.startsWith(BROKER_PREFIX) && row.type.toUpperCase() in QUEUE_TYPES,
  );
  const ends = new Set([
    ...exchanges.map(({ vhost, name }) => awaited.exchange(vhost, name)),
    ...queues.map(({ vhost, name }) => awaited.queue(vhost, name)),
  ]);
  const bindings = allBindings.filter(
    ({ vhost, source, destination, destination_type }) =>
      source !== '' &&
      ends.has(awaited.exchange(vhost, source)) &&
      ends.has(awaited[destination_type === 'queue' ? 'queue' : 'exchange'](vhost, destination)),
  );
  const found = [
    ...policies.flatMap((row) => installable(policyRequest, { ...policyOf(row.vhost, row), name: row.name })),
    ...exchanges.flatMap((row) => installable(exchangeRequest, exchangeOf(row.vhost, row))),
    ...queues.flatMap((row) => installable(queueRequest, queueOf(row.vhost, row))),
    ...bindings.flatMap((row) => {
      const { kind, spec } = bindingOf(row.vhost, row);
      return installable((input) => bindingRequest(kind, input), spec);
    }),
  ];
  // Bindings that differ only in an argument's AMQP type have one name.
  return [...new Map(found.map((each) => [`${each.kind} ${each.name}`, each])).values()];
}
