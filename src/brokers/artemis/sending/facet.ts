import { type Hazard, hazard } from '../../../model/hazard.ts';
import { invalid } from '../../../model/input.ts';
import type { AddressItem, QueueItem, RoutingType } from '../../../model/inventory.ts';
import type { SendingFacet } from '../../../model/sending.ts';
import { addressProblem } from '../address-names.ts';
import { isBookkeeping } from '../copy-converted.ts';
import { displacementIn, fullnessOf, whyClosed } from '../intake.ts';
import { listAddresses } from '../inventory/addresses.ts';
import { queueFrom, queueRows } from '../inventory/queues.ts';
import type { ArtemisNode } from '../node.ts';
import { obstacleTo } from './encode.ts';
import { openSender } from './sender.ts';

function routingTypeOf({ routingTypes }: AddressItem, given: RoutingType | null): RoutingType {
  const [only, other] = routingTypes;
  if (given ? routingTypes.includes(given) : only && !other) return given ?? (only as RoutingType);
  throw invalid('to.artemis.routingType', `must be one that the address has: ${routingTypes.join(' or ')}`);
}

function queueHazards(address: string, queues: readonly QueueItem[]): Hazard[] {
  if (queues.some((queue) => !whyClosed(queue))) return queues.flatMap(displacementIn);
  const message = `No queue of address ${JSON.stringify(address)} takes messages now. Unless a divert or another node does, the broker drops them, or makes a queue for them.`;
  return [hazard('HARMFUL', 'TARGET_MAY_DROP', message)];
}

export function artemisSending(named: (node: string) => ArtemisNode): SendingFacet {
  return {
    steers: isBookkeeping,
    async outlet(nodeName, { artemis }) {
      if (!artemis) throw invalid('to', 'must be `artemis` for this broker');
      const [node, name] = [named(nodeName), artemis.address];
      const [code, problem] = addressProblem(name) ?? [];
      if (problem) {
        throw invalid(
          'to.artemis.address',
          code === 'RESERVED_NAME' ? 'is reserved' : 'is no plain name of one address',
        );
      }
      // It has to exist, or the broker would make it, and a typing error would pass for a send.
      const address = (await listAddresses(node, name)).find((each) => each.name === name);
      if (!address) return null;
      const routingType = routingTypeOf(address, artemis.routingType);
      const [rows, { hazards }] = await Promise.all([
        queueRows(node, { field: 'address', value: name }),
        fullnessOf(node, name, ['DROP']),
      ]);
      const queues = rows.map(queueFrom).filter((queue) => queue.address === name && queue.routingType === routingType);
      return {
        hazards: [...queueHazards(name, queues), ...hazards],
        obstacle: obstacleTo,
        open: () => openSender(node.amqp, name, routingType),
      };
    },
  };
}
