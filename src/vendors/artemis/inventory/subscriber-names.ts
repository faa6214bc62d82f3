export interface Subscriber {
  clientId: string | null;
  subscriptionName: string | null;
}

export const UNKNOWN_SUBSCRIBER: Subscriber = { clientId: null, subscriptionName: null };

/** How the filter starts that the broker puts on every MQTT subscription. */
const MQTT_FILTER = "NOT ((AMQAddress = '";
/** AMQP's mark of a shared subscription that has no client id. */
const GLOBAL = ':global';
/** CORE and OpenWire put a backslash before each dot and backslash of a part. The others join the parts as they are. */
const PART = String.raw`((?:[^.\\]|\\[.\\])+)`;
const ESCAPED = new RegExp(String.raw`^(?:${PART}\.)?${PART}$`);

const unescaped = (part: string): string => part.replace(/\\([.\\])/g, '$1');

/** Whose a subscription is, where its queue's name can be split in one way only. */
export function subscriberOf(name: string, address: string, filter: string | null): Subscriber {
  if (filter?.startsWith(MQTT_FILTER)) {
    const clientId = name.endsWith(`.${address}`) ? name.slice(0, -address.length - 1) : '';
    return { clientId: clientId || null, subscriptionName: null };
  }
  if (name.endsWith(GLOBAL)) return { clientId: null, subscriptionName: name.slice(0, -GLOBAL.length) || null };
  const [, client, subscription] = ESCAPED.exec(name) ?? [];
  // One bare word may be a shared subscription's name, or any queue's.
  if (!subscription || (!client && !name.includes('\\'))) return UNKNOWN_SUBSCRIBER;
  return { clientId: client ? unescaped(client) : null, subscriptionName: unescaped(subscription) };
}
