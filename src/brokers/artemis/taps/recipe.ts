import type { DivertRoutingType } from '../../../model/divert.ts';
import type { Grant } from '../../../model/grant.ts';
import { artemisSource, type Bounds, type TapSpec } from '../../../model/tap.ts';
import type { BrokerObject } from '../../port.ts';
import { MAX_CREDIT } from '../drain/credit.ts';
import { checkFilter } from '../filter.ts';
import { divertPayload, grantsPayload } from '../payloads.ts';
import type { TapNames } from './names.ts';

/** The buffer is made, and read back, before any divert feeds it. */
export const BUFFER_STAGE = 0;
export const DIVERT_STAGE = 1;

export interface Surroundings {
  tapRole: string;
  /** The roles that may send to the source. */
  senders: string[];
  /** The largest record that the broker's journal takes; null without persistence. */
  journalRecordLimit: number | null;
}

/** Sets every key that could undo the tap's bounds if it were inherited from the operator's wider matches. */
function addressSettings({ maxMessages, maxBytes, maxAgeMs }: Bounds): Record<string, unknown> {
  return {
    // Full, the address drops copies; it never blocks, fails or pages on a producer's behalf.
    addressFullMessagePolicy: 'DROP',
    diskFullMessagePolicy: 'DROP',
    maxSizeBytes: maxBytes,
    pageSizeBytes: Math.min(maxBytes, 1024 * 1024),
    // Scheduled copies and those in delivery are outside the ring. This bounds them, and leaves the ring to act first.
    maxSizeMessages: maxMessages + MAX_CREDIT + 1000,
    expiryAddress: '',
    deadLetterAddress: '',
    autoCreateExpiryResources: false,
    autoCreateDeadLetterResources: false,
    // Equal limits give every copy one age, whatever its own time to live.
    noExpiry: false,
    expiryDelay: -1,
    minExpiryDelay: maxAgeMs,
    maxExpiryDelay: maxAgeMs,
    // With a duplicate-id cache, a producer's retry would be refused on account of its copy.
    idCacheSize: 0,
    maxDeliveryAttempts: -1,
    redeliveryDelay: 0,
    redistributionDelay: -1,
    sendToDLAOnNoRoute: false,
    configDeleteAddresses: 'OFF',
    configDeleteQueues: 'OFF',
    // If the queue is deleted by hand, a send that needs it makes it again, ring included, and does not fail.
    autoCreateAddresses: true,
    autoCreateQueues: true,
    defaultRingSize: maxMessages,
    autoDeleteAddresses: false,
    autoDeleteQueues: false,
    autoDeleteCreatedQueues: false,
    defaultLastValueQueue: false,
    defaultNonDestructive: false,
    defaultPurgeOnNoConsumers: false,
    defaultMaxConsumers: 1,
    defaultConsumersBeforeDispatch: 0,
    retroactiveMessageCount: 0,
    slowConsumerThreshold: -1,
  };
}

/** Keys that older brokers do not know, and so leave out when read back. */
export const NEWER_SETTINGS = ['diskFullMessagePolicy', 'noExpiry'];

/**
 * The divert's markers can push a durable copy over the journal's record limit, and that fails the producer's send.
 * So a message this close to the limit is not copied. Larger ones are: the broker has made them large messages, whose
 * AMQSize leaves out the body. Measured, the markers take 574 bytes, or over AMQP 900 and three times the address.
 */
function journalGuard(limit: number, source: string): string {
  return `(AMQSize <= ${limit - 1024 - 3 * Buffer.byteLength(source)} OR AMQDurable = 'NON_DURABLE')`;
}

function userFilter(spec: TapSpec): string | null {
  const { filter } = artemisSource(spec);
  if (filter === null) return null;
  const checked = checkFilter(filter);
  if ('problem' in checked) throw new Error(`A tap's filter was not validated: ${checked.problem}`);
  return `(${checked.filter})`;
}

/**
 * No single divert is both complete and safe. STRIP misses Qpid JMS messages of the other routing type, and
 * MULTICAST fails CORE producers once the tap's address is gone. So each takes the messages that it is right for.
 */
export function tapDiverts(names: TapNames, spec: TapSpec, journalRecordLimit: number | null): BrokerObject[] {
  const { address } = artemisSource(spec);
  const shared = [journalRecordLimit && journalGuard(journalRecordLimit, address), userFilter(spec)].filter(Boolean);
  const divert = (name: string, routingType: DivertRoutingType, condition: string): BrokerObject => {
    const definition = {
      routingName: name,
      address,
      forwardingAddress: names.target,
      exclusive: false,
      routingType,
      filter: [condition, ...shared].join(' AND '),
      transformer: null,
    };
    const payload = divertPayload({ name, ...definition });
    return { kind: 'DIVERT', name, stage: DIVERT_STAGE, spec: { ...definition, isBound: true }, payload };
  };
  return [
    divert(names.strippingDivert, 'STRIP', '"m.x-opt-jms-dest" IS NULL'),
    divert(names.multicastDivert, 'MULTICAST', '"m.x-opt-jms-dest" IS NOT NULL'),
  ];
}

/** All that one tap is on one node, in the order of creation. */
export function tapObjects(names: TapNames, spec: TapSpec, surroundings: Surroundings): BrokerObject[] {
  const { address } = names;
  const stage = BUFFER_STAGE;
  const { tapRole, senders } = surroundings;
  const settings = addressSettings(spec.buffer);
  const rights = { consume: [tapRole], browse: [], send: [], recreate: senders };
  const grants: Grant[] = [
    { role: tapRole, permissions: ['CONSUME'] },
    ...senders.map((role): Grant => ({ role, permissions: ['CREATE_DURABLE_QUEUE', 'CREATE_ADDRESS'] })),
  ];
  const queue = {
    address,
    routingType: 'MULTICAST',
    durable: true,
    lastValue: false,
    filter: null,
    ringSize: spec.buffer.maxMessages,
    maxConsumers: 1,
    purgeOnNoConsumers: false,
    enabled: true,
    paused: false,
  };
  return [
    { kind: 'ADDRESS_SETTING', name: address, stage, spec: settings, payload: [JSON.stringify(settings)] },
    { kind: 'SECURITY_SETTING', name: address, stage, spec: rights, payload: grantsPayload(grants) },
    { kind: 'ADDRESS', name: address, stage, spec: {} },
    { kind: 'QUEUE', name: names.queue, stage, spec: queue },
    ...tapDiverts(names, spec, surroundings.journalRecordLimit),
  ];
}
