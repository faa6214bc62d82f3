import { Failure } from '../model/failure.ts';
import type { Hazard } from '../model/hazard.ts';
import type { Message } from '../model/message.ts';
import type { RoutingType } from './inventory.ts';

export interface ArtemisDestination {
  address: string;
  routingType: RoutingType | null;
}

export interface RabbitDestination {
  vhost: string;
  exchange: string;
  /** Null keeps each message's own. */
  routingKey: string | null;
}

export type Destination =
  { artemis: ArtemisDestination; rabbitmq?: undefined } | { rabbitmq: RabbitDestination; artemis?: undefined };

/** The address or exchange. */
export function nameOf({ artemis, rabbitmq }: Destination): string {
  return artemis ? artemis.address : rabbitmq.exchange;
}

/** For the audit trail. Any other routing key may be content. */
export function describeDestination({ artemis, rabbitmq }: Destination): string {
  if (artemis) return `address ${JSON.stringify(artemis.address)}`;
  const { vhost, exchange, routingKey } = rabbitmq;
  return `${exchange ? 'exchange' : 'queue'} ${JSON.stringify(exchange || routingKey)} of vhost ${JSON.stringify(vhost)}`;
}

/** A failure after which the message may have arrived all the same. */
export class InDoubt extends Failure {
  constructor({ code, message }: Pick<Failure, 'code' | 'message'>) {
    super(code, message);
  }
}

export interface Sender {
  /** Sends in order, and waits for the broker's word on each: null if it accepted. Never rejects. */
  send(messages: readonly Message[]): Promise<(Failure | null)[]>;
  close(): Promise<void>;
}

/** One destination on one node. */
export interface Outlet {
  hazards: Hazard[];
  /** Further ones, of sending many. */
  bulkHazards: Hazard[];
  /** Why this broker cannot carry the message as it is, or null. */
  obstacle(message: Message): string | null;
  /** Whether a replay leaves a header out, since it would make the broker drop, delay or reroute the message. */
  drops(header: string): boolean;
  /** The queues of a tap's source that a replay to it does not reach, in words. */
  unreached: string | null;
  open(): Promise<Sender>;
}

export interface SendingFacet {
  /** Null if the node lacks the destination. Changes nothing. */
  outlet(node: string, destination: Destination): Promise<Outlet | null>;
  /** Whether a header steers the broker, which could lead a message outside a grant. */
  steers(header: string): boolean;
}
