import { checkText, type Maybe } from '../../../model/input.ts';
import type { DestinationKind } from '../../../port/sending.ts';

export interface RabbitDestination {
  vhost: string;
  exchange: string;
  /** Null keeps each message's own. */
  routingKey: string | null;
}

function nameOf(exchange: string, routingKey: string | null): string {
  if (exchange) return `exchange ${JSON.stringify(exchange)}`;
  return routingKey === null ? 'the default exchange' : `queue ${JSON.stringify(routingKey)}`;
}

export const destination: DestinationKind<
  RabbitDestination,
  { vhost?: Maybe<string>; exchange: string; routingKey?: Maybe<string> }
> = {
  parse({ vhost, exchange, routingKey = null }) {
    for (const [key, text] of Object.entries({ vhost, exchange, routingKey })) checkText(`to.rabbitmq.${key}`, text);
    return { vhost: vhost ?? '/', exchange, routingKey };
  },
  keys: ['exchange', 'vhost', 'routingKey'],
  // To the default exchange, the key names a queue. Any other key may be content.
  facts: ({ vhost, exchange, routingKey }) => ({
    kind: 'EXCHANGE',
    name: exchange,
    vhost,
    routingKey,
    placeName: exchange || routingKey,
    description: `${nameOf(exchange, routingKey)} of vhost ${JSON.stringify(vhost)}`,
  }),
};
