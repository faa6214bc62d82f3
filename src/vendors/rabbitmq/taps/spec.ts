import { checkText, type Maybe } from '../../../model/input.ts';
import { whole } from '../../../model/place.ts';
import { type TapSpec, wrongSource } from '../../../model/tap.ts';
import type { TapSourceKind } from '../../../port/vendor.ts';

export interface RabbitSource {
  vhost: string;
  /** Empty for the default exchange. */
  exchange: string;
  /** Sorted. Null follows production's bindings. */
  bindingKeys: string[] | null;
  /** The buffer outlasts its gateway, even on an exchange that has an alternate exchange. */
  keepBuffer?: true;
}

interface SourceInput {
  vhost?: Maybe<string>;
  exchange: string;
  bindingKeys?: Maybe<readonly string[]>;
  keepBuffer?: Maybe<boolean>;
}

/** While its vhost is traced, it gets a record of every publish and delivery. */
export const FIREHOSE = 'amq.rabbitmq.trace';

/** Nothing can be bound to the default exchange, so a tap on it is bound to the firehose. */
export function boundExchange({ exchange }: RabbitSource): string {
  return exchange || FIREHOSE;
}

export function rabbitSource({ source }: TapSpec): RabbitSource {
  if (source.rabbitmq) return source.rabbitmq;
  throw wrongSource('RabbitMQ');
}

export const tapSource: TapSourceKind<RabbitSource, SourceInput> = {
  parse({ vhost, exchange, bindingKeys, keepBuffer }) {
    const keys = [...new Set(bindingKeys)].sort();
    checkText('source.rabbitmq.vhost', vhost);
    checkText('source.rabbitmq.exchange', exchange);
    for (const key of keys) checkText('source.rabbitmq.bindingKeys', key);
    return {
      vhost: vhost ?? '/',
      exchange: exchange === 'amq.default' ? '' : exchange,
      bindingKeys: keys.length > 0 ? keys : null,
      ...(keepBuffer && { keepBuffer }),
    };
  },
  address: ({ exchange }) => exchange,
  describe: ({ vhost, exchange }) =>
    `the ${exchange ? `exchange ${JSON.stringify(exchange)}` : 'default exchange'} in vhost ${JSON.stringify(vhost)}`,
  // The default exchange leads to every queue.
  place: (broker, { vhost, exchange }) => (exchange ? { broker, vhost, names: [exchange] } : whole(broker, vhost)),
  driftNotice: () =>
    'outlives broker restarts. The broker deletes its objects after 7 days without Tapline, and next to an alternate exchange its queue goes with the gateway. A running gateway puts it back, also on a broker built anew.',
};
