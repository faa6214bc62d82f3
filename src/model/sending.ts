import type { Failure } from './failure.ts';
import type { Hazard } from './hazard.ts';
import type { RoutingType } from './inventory.ts';
import type { Message } from './message.ts';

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

export interface Sender {
  /**
   * Sends in order, and waits for the broker's word on each: null if it accepted. After BROKER_UNREACHABLE that message
   * may have arrived. Never rejects.
   */
  send(messages: readonly Message[]): Promise<(Failure | null)[]>;
  close(): Promise<void>;
}

/** One destination on one node. */
export interface Outlet {
  hazards: Hazard[];
  /** Why this broker cannot carry the message as it is, or null. */
  obstacle(message: Message): string | null;
  open(): Promise<Sender>;
}

export interface SendingFacet {
  /** Null if the node lacks the destination. Changes nothing. */
  outlet(node: string, destination: Destination): Promise<Outlet | null>;
  /** Whether a header steers the broker, so that in a replay it would drop, delay or reroute the message. */
  steers(header: string): boolean;
}
