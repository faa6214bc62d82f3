import type { Scope } from '../../access/grant.ts';
import { Failure } from '../../model/failure.ts';
import type { Hazard } from '../../model/hazard.ts';
import type { Maybe } from '../../model/input.ts';
import { counted } from '../../model/plural.ts';
import type { Broker } from '../../port/broker.ts';
import type { Fleet } from '../../port/fleet.ts';
import type { MessageTally } from '../../port/queues.ts';
import type { Destination, PreparedSend, SendingFacet } from '../../port/sending.ts';
import type { Plan } from '../../port/steps.ts';
import { nodesToAsk, quoted } from '../listing/nodes.ts';
import { factsOf, placeOfDestination } from './destination.ts';

export interface Route extends PreparedSend, Pick<SendingFacet, 'steers'> {
  broker: Broker;
  node: string;
  destination: Destination;
}

/** On the first node that has the destination. It changes nothing. */
export async function routeTo(
  fleet: Fleet,
  scope: Scope,
  { broker: name, node: wanted }: { broker: string; node?: Maybe<string> },
  destination: Destination,
): Promise<Route> {
  const broker = fleet.within(scope).require(name);
  const { sending } = broker;
  if (!sending) throw new Failure('UNSUPPORTED', 'Tapline cannot send to this broker.', { field: 'broker' });
  scope.require(placeOfDestination(name, destination), 'this destination');
  const { nodes } = await nodesToAsk(fleet, broker, wanted);
  for (const node of nodes) {
    const prepared = await sending.prepare(node, destination);
    if (prepared) return { ...prepared, broker, node, destination, steers: sending.steers };
  }
  const facts = factsOf(destination);
  const message = `Node ${quoted(nodes)} has no ${facts.kind.toLowerCase()} ${quoted([facts.name])}. Tapline makes none for a send.`;
  throw new Failure('NOT_FOUND', message, { field: 'to' });
}

export function planOfSending(
  { node, destination }: Route,
  counts: Pick<MessageTally, 'count' | 'matched' | 'skipped'>,
  hazards: Hazard[],
): Plan {
  const [{ kind, name }, { count }] = [factsOf(destination), counts];
  const description = `Send ${counted(count, 'message')} to ${name || 'the default exchange'} on node ${node}`;
  return {
    steps: count > 0 ? [{ action: 'update', kind, name, node, description }] : [],
    hazards,
    messages: { ...counts, missingIds: [], targets: [{ name, count }] },
  };
}
