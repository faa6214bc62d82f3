import type { TapSpec } from '../../../model/tap.ts';
import type { BrokerObject } from '../../../port/broker.ts';
import { checkFilter } from '../filter/filter.ts';
import { divertPayload, grantsPayload } from '../payloads.ts';
import type { DivertRoutingType } from '../routing/divert-model.ts';
import type { Grant } from '../settings/grant.ts';
import { ignoredKeys } from '../settings/jolokia.ts';
import type { TapNames } from './names.ts';
import { bufferSettings, COUNTER_SETTINGS, type TapSettings } from './settings.ts';
import { artemisSource } from './source.ts';

/** The buffer is made, and read back, before any divert feeds it. */
export const BUFFER_STAGE = 0;
export const DIVERT_STAGE = 1;

export interface Surroundings {
  version: string;
  tapRole: string;
  /** The roles that may send to the source. */
  senders: string[];
  /** The largest record that the broker's journal takes; null without persistence. */
  journalRecordLimit: number | null;
}

export interface TapDiverts {
  copying: BrokerObject[];
  /** For the messages that those leave out for their size. There is none without a journal. */
  counting: BrokerObject[];
}

function userFilter(spec: TapSpec): string[] {
  const { filter } = artemisSource(spec);
  if (filter === null) return [];
  const checked = checkFilter(filter);
  if ('problem' in checked) throw new Error(`A tap's filter was not validated: ${checked.problem}`);
  return [`(${checked.filter})`];
}

/**
 * No single divert is both complete and safe. STRIP misses Qpid JMS messages of the other routing type, and
 * MULTICAST fails CORE producers once the tap's address is gone. So each takes the messages that it is right for.
 *
 * A divert's markers can push a durable copy over the journal's record limit, and that fails the producer's send.
 * So a message this close to the limit is only counted. Larger ones are copied: the broker has made them large
 * messages, whose AMQSize leaves out the body. Measured, the markers take 574 bytes, or over AMQP 900 and three times
 * the address.
 */
export function tapDiverts(names: TapNames, spec: TapSpec, journalRecordLimit: number | null): TapDiverts {
  const { address } = artemisSource(spec);
  const divert = (name: string, target: string, routingType: DivertRoutingType, conditions: string[]): BrokerObject => {
    const definition = {
      routingName: name,
      address,
      forwardingAddress: target,
      exclusive: false,
      routingType,
      filter: [...conditions, ...userFilter(spec)].join(' AND '),
      transformer: null,
    };
    const payload = divertPayload({ name, ...definition });
    return { kind: 'DIVERT', name, stage: DIVERT_STAGE, spec: { ...definition, isBound: true }, payload };
  };
  const largest = journalRecordLimit && journalRecordLimit - 1024 - 3 * Buffer.byteLength(address);
  const guards = largest ? [`(AMQSize <= ${largest} OR AMQDurable = 'NON_DURABLE')`] : [];
  return {
    copying: [
      divert(names.strippingDivert, names.target, 'STRIP', ['"m.x-opt-jms-dest" IS NULL', ...guards]),
      divert(names.multicastDivert, names.target, 'MULTICAST', ['"m.x-opt-jms-dest" IS NOT NULL', ...guards]),
    ],
    counting: guards.map((guard) => divert(names.countingDivert, names.counterTarget, 'STRIP', [`NOT ${guard}`])),
  };
}

function addressObjects(
  name: string,
  routingTypes: string,
  settings: TapSettings,
  consumers: string[],
  { version, senders }: Surroundings,
): BrokerObject[] {
  const stage = BUFFER_STAGE;
  const ignored = ignoredKeys(settings, version);
  const known = Object.fromEntries(Object.entries(settings).filter(([key]) => !ignored.includes(key)));
  const rights = { consume: consumers, browse: [], send: [], recreate: senders };
  const grants: Grant[] = [
    ...consumers.map((role): Grant => ({ role, permissions: ['CONSUME'] })),
    ...senders.map((role): Grant => ({ role, permissions: ['CREATE_DURABLE_QUEUE', 'CREATE_ADDRESS'] })),
  ];
  return [
    // The keys that it ignores are written too, so that they hold once the broker is upgraded.
    { kind: 'ADDRESS_SETTING', name, stage, spec: known, payload: [JSON.stringify(settings)] },
    { kind: 'SECURITY_SETTING', name, stage, spec: rights, payload: grantsPayload(grants) },
    { kind: 'ADDRESS', name, stage, spec: {}, payload: [routingTypes] },
  ];
}

/** All that one tap is on one node, in the order of creation. */
export function tapObjects(names: TapNames, spec: TapSpec, surroundings: Surroundings): BrokerObject[] {
  const { address, counter } = names;
  const { copying, counting } = tapDiverts(names, spec, surroundings.journalRecordLimit);
  const queue = {
    address,
    routingType: 'MULTICAST',
    durable: true,
    lastValue: false,
    lastValueKey: null,
    filter: null,
    ringSize: spec.buffer.maxMessages,
    maxConsumers: 1,
    purgeOnNoConsumers: false,
    exclusive: false,
    groupBuckets: 0,
    groupRebalance: false,
    enabled: true,
    paused: false,
  };
  return [
    ...addressObjects(address, 'MULTICAST', bufferSettings(spec.buffer), [surroundings.tapRole], surroundings),
    // A Qpid JMS message keeps its routing type through any divert, and is refused by an address without that type.
    ...counting.flatMap(() => addressObjects(counter, 'ANYCAST,MULTICAST', COUNTER_SETTINGS, [], surroundings)),
    { kind: 'QUEUE', name: names.queue, stage: BUFFER_STAGE, spec: queue },
    ...counting,
    ...copying,
  ];
}
