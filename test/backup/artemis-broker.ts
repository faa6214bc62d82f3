import { exec, jolokia } from '../support/clients/management.ts';
import type { ArtemisEndpoints } from '../support/servers.ts';
import { byHand } from '../support/traffic.ts';

const S = 'java.lang.String';
const TRANSFORMER = 'org.apache.activemq.artemis.core.server.transformer.AddHeadersTransformer';

export const SECRET = 'transformer-secret';
/** 2^53 + 1. */
export const BIG = '9007199254740993';
export const ODD = `&<"'/:= é漢`;

export const createQueue = (broker: ArtemisEndpoints, name: string, fields = {}) =>
  exec(
    broker,
    `createQueue(${S})`,
    JSON.stringify({ name, address: name, 'routing-type': 'ANYCAST', 'auto-create-address': true, ...fields }),
  );

/** `send` and `consume` are lists of roles; `amq` may do the rest. */
export const grant = (broker: ArtemisEndpoints, match: string, send: string, consume: string) =>
  exec(broker, `addSecuritySettings(${Array(11).fill(S).join()})`, match, send, consume, ...Array(8).fill('amq'));

/** Something of every kind, made by hand under one prefix. */
export async function fill(broker: ArtemisEndpoints, prefix: string) {
  const hand = byHand(broker);
  await exec(broker, `addAddressSettings(${S},${S})`, `${prefix}.orders.#`, `{"redeliveryDelay":${BIG}}`);
  await hand.addSettings(`${prefix}.topic`, { redeliveryMultiplier: 1.5, expiryAddress: '', maxDeliveryAttempts: 3 });
  await grant(broker, `${prefix}.orders.#`, 'amq,app,clerk', 'amq');
  await exec(broker, `createAddress(${S},${S})`, `${prefix}.topic`, 'ANYCAST,MULTICAST');
  await createQueue(broker, `${prefix}.orders.in`);
  await createQueue(broker, `${prefix}.owned.a`, { 'last-value-key': 'key' });
  await createQueue(broker, `${prefix}.${ODD}`);
  await createQueue(broker, `${prefix}.sub`, {
    address: `${prefix}.topic`,
    'routing-type': 'MULTICAST',
    'filter-string': "colour = 'r&d'",
    'max-consumers': 3,
    'ring-size': BIG,
    exclusive: true,
    'group-rebalance': true,
    'group-rebalance-pause-dispatch': true,
    'group-buckets': 8,
    'group-first-key': 'first',
    'consumers-before-dispatch': 2,
    'delay-before-dispatch': 500,
  });
  await hand.createDivert({
    name: `${prefix}.copy`,
    address: `${prefix}.orders.in`,
    'forwarding-address': `${prefix}.topic`,
    'routing-name': 'chosen',
    'filter-string': 'size > 1',
    'transformer-configuration': { 'class-name': TRANSFORMER, properties: { key: SECRET } },
  });
  await hand.createDivert({
    name: `${prefix}.take`,
    address: `${prefix}.${ODD}`,
    'forwarding-address': `${prefix}.owned.a`,
    exclusive: true,
  });
}

const ATTRIBUTES = {
  'component=addresses,address=*,broker=*': ['Address', 'RoutingTypes'],
  'subcomponent=queues,*': `Name Address RoutingType Filter Durable MaxConsumers RingSize PurgeOnNoConsumers Enabled
    Exclusive AutoDelete LastValue LastValueKey GroupRebalance GroupRebalancePauseDispatch GroupBuckets GroupFirstKey
    ConsumersBeforeDispatch DelayBeforeDispatch`.split(/\s+/),
  'subcomponent=diverts,*': `UniqueName Address ForwardingAddress Filter Exclusive RoutingType TransformerClassName
    TransformerProperties`.split(/\s+/),
};

/** Only 2.40 shows these when nobody has set them. */
const DEFAULTS = { managementBrowsePageSize: 200, slowConsumerThresholdMeasurementUnit: 'MESSAGES_PER_SECOND' };

/** What the broker has under a prefix, read without the gateway's code. */
export async function observe(broker: ArtemisEndpoints, prefix: string) {
  const [addresses, queues, diverts] = await Promise.all(
    Object.entries(ATTRIBUTES).map(async ([pattern, attribute]) => {
      const request = { type: 'read', mbean: `org.apache.activemq.artemis:${pattern}`, attribute };
      const rows = await jolokia(broker, { ...request, config: { serializeLong: 'string' } }).catch((error) => {
        if (/No MBean/.test(error.message)) return {};
        throw error;
      });
      const named = Object.values(rows).map((row) => [row[attribute[0]], row]);
      return Object.fromEntries(named.filter(([name]) => name.startsWith(`${prefix}.`)));
    }),
  );
  for (const [name, address] of Object.entries(addresses)) {
    const json = await exec(broker, `getAddressSettingsAsJSON(${S})`, name);
    address.settings = { ...DEFAULTS, ...JSON.parse(json.replace(/:(\d{16,})/g, ':"$1"')) };
    address.roles = await byHand(broker).roles(name);
    address.RoutingTypes.sort();
  }
  return { addresses, queues, diverts };
}
