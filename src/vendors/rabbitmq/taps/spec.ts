import { checkText, type Maybe } from '../../../model/input.ts';
import { type TapSpec, wrongSource } from '../../../model/tap.ts';
import type { TapSourceKind } from '../../../port/vendor.ts';

export interface RabbitSource {
  vhost: string;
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
      exchange,
      bindingKeys: keys.length > 0 ? keys : null,
      ...(keepBuffer && { keepBuffer }),
    };
  },
  address: ({ exchange }) => exchange,
  describe: ({ vhost, exchange }) => `the exchange ${JSON.stringify(exchange)} in vhost ${JSON.stringify(vhost)}`,
  place: (broker, { vhost, exchange }) => ({ broker, vhost, names: [exchange] }),
  driftNotice: () =>
    'outlives broker restarts. The broker deletes its objects after 7 days without Tapline, and next to an alternate exchange its queue goes with the gateway. A running gateway puts it back, also on a broker built anew.',
};
