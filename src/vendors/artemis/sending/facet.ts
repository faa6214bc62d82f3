import { type Hazard, hazard } from '../../../model/hazard.ts';
import { invalid } from '../../../model/input.ts';
import { InDoubt, type Sender, type SendingFacet } from '../../../port/sending.ts';
import { addressProblem } from '../address-names.ts';
import { isBookkeeping } from '../copy/converted.ts';
import { listAddresses } from '../inventory/addresses.ts';
import type { AddressItem, QueueItem, RoutingType } from '../inventory/model.ts';
import { queueFrom, queueRows } from '../inventory/queues.ts';
import type { ArtemisNode } from '../node.ts';
import { crowdingHazards, displacementIn, fullnessOf, isPaging, lossHazards, whyClosed } from './capacity.ts';
import { obstacleTo } from './encode.ts';
import { openSender } from './sender.ts';

function routingTypeOf({ routingTypes }: AddressItem, given: RoutingType | null): RoutingType {
  const [only, other] = routingTypes;
  if (given ? routingTypes.includes(given) : only && !other) return given ?? (only as RoutingType);
  throw invalid('to.artemis.routingType', `must be one that the address has: ${routingTypes.join(' or ')}`);
}

/** Every MQTT subscription has this filter, which keeps only the broker's own messages out. */
const MQTT_FILTER = 'NOT ((AMQAddress = ';

function queueHazards(address: string, queues: readonly QueueItem[]): Hazard[] {
  const open = queues.filter((queue) => !whyClosed(queue));
  if (open.length > 0) {
    const filtered = `Each queue of address ${JSON.stringify(address)} has a filter. The broker accepts a message that matches none, and drops it.`;
    const takesAll = open.some(({ filter }) => !filter || filter.startsWith(MQTT_FILTER));
    return [...(takesAll ? [] : [hazard('HARMFUL', 'TARGET_MAY_DROP', filtered)]), ...queues.flatMap(displacementIn)];
  }
  const message = `No queue of address ${JSON.stringify(address)} takes messages now. Unless a divert or another node does, the broker drops them, or makes a queue for them.`;
  return [hazard('HARMFUL', 'TARGET_MAY_DROP', message)];
}

/** Under DROP the broker accepts what it drops. */
function doubtingWhenFull({ send, close }: Sender, node: ArtemisNode, address: string): Sender {
  const message = `Address ${JSON.stringify(address)} is full or cannot be read, and drops messages when it is full.`;
  return {
    async send(messages) {
      const outcomes = await send(messages);
      if (messages.length === 0 || !(await isPaging(node, address).catch(() => true))) return outcomes;
      return outcomes.map((outcome) => outcome ?? new InDoubt({ code: 'REFUSED', message }));
    },
    close,
  };
}

export function artemisSending(named: (node: string) => ArtemisNode): SendingFacet {
  return {
    steers: isBookkeeping,
    async prepare(nodeName, { artemis }) {
      if (!artemis) throw invalid('to', 'must be `artemis` for this broker');
      const [node, name] = [named(nodeName), artemis.address];
      const [code, problem] = addressProblem(name, node.dialect.wildcards) ?? [];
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
      const [rows, fullness] = await Promise.all([
        queueRows(node, { field: 'address', value: name }),
        fullnessOf(node, name),
      ]);
      const queues = rows.map(queueFrom).filter((queue) => queue.address === name && queue.routingType === routingType);
      return {
        hazards: [...queueHazards(name, queues), ...lossHazards(fullness, 'send')],
        bulkHazards: crowdingHazards(fullness),
        obstacle: obstacleTo,
        unreached: null,
        drops: isBookkeeping,
        async open() {
          const sender = await openSender(node.amqp, name, routingType);
          return fullness.policy === 'DROP' ? doubtingWhenFull(sender, node, name) : sender;
        },
      };
    },
  };
}
