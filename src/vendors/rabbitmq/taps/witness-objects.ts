import type { BrokerObject, Observed } from '../../../port/broker.ts';
import { readExchange } from '../exchange.ts';
import { foundQueue, queueObject } from './objects.ts';
import type { LocatedQueues } from './offline.ts';
import { dropsExchange, type TapPlace, voidName, witnessName, witnessSettings } from './queues.ts';
import type { WitnessBinding } from './witness.ts';

/** It goes with its last binding, so with the witness when that expires. */
function exchangeObject({ installationId, vhost, tapId }: TapPlace): BrokerObject {
  const settings = { type: 'fanout', durable: true, auto_delete: true, internal: true };
  const spec = { vhost, ...settings, arguments: { 'alternate-exchange': voidName(installationId, tapId) } };
  return { kind: 'EXCHANGE', name: dropsExchange(installationId, tapId), stage: 0, spec };
}

export async function foundExchange(place: TapPlace): Promise<BrokerObject[]> {
  const object = exchangeObject(place);
  return (await readExchange(place.management, place.vhost, object.name)) ? [object] : [];
}

/** A witness whose node is down is replaced, and deleted when that node returns. */
export async function witnessObjects(
  place: TapPlace,
  { queues, offline }: LocatedQueues,
  bindings: readonly WitnessBinding[],
): Promise<Pick<Observed, 'wanted' | 'found'>> {
  const { installationId, vhost, tapId } = place;
  const witnesses = queues.filter(({ isWitness }) => isWitness);
  const newest = witnesses.at(-1);
  const current =
    newest && !offline.includes(newest.name)
      ? newest
      : {
          vhost,
          name: witnessName(installationId, tapId, (newest?.number ?? 0) + 1),
          settings: witnessSettings(installationId, tapId),
        };
  const exchange = exchangeObject(place);
  const binding: BrokerObject = {
    kind: 'BINDING',
    name: `${current.name} from ${exchange.name}`,
    stage: 0,
    spec: { vhost, exchange: exchange.name, queue: current.name, by: 'witness' },
  };
  const keys = bindings.filter(({ queue }) => queue === current.name).map(({ birth }) => birth);
  const kept = witnesses.filter(({ name }) => offline.includes(name));
  return {
    wanted: [...[...kept, current].map(queueObject), exchange, binding],
    found: [
      ...witnesses.map((queue) => foundQueue(queue, kept.includes(queue))),
      ...(bindings.length > 0 ? [exchange] : await foundExchange(place)),
      ...(keys.length > 0 ? [{ ...binding, payload: keys }] : []),
    ],
  };
}
