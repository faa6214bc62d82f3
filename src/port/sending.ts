import { Failure } from '../model/failure.ts';
import type { Hazard } from '../model/hazard.ts';
import type { Message } from '../model/message.ts';
import type { ObjectKind } from '../model/resource.ts';
import type { VendorTypes } from '../model/vendor-types.ts';

/** Where to send, under its vendor's kind. A replay stores it as JSON. */
export type Destination = { [Kind in keyof VendorTypes]?: VendorTypes[Kind]['destination'] };

/** What the core knows of a destination. */
export interface DestinationFacts {
  kind: ObjectKind;
  /** The address or exchange. */
  name: string;
  vhost: string | null;
  /** Null keeps each message's own. */
  routingKey: string | null;
  /** What a grant has to cover; null if the messages may go anywhere in the vhost. */
  placeName: string | null;
  /** For the audit trail, so it holds nothing that may be content. */
  description: string;
}

export interface DestinationKind<Value = unknown, Input = unknown> {
  /** Checks what needs no broker, and fills in the defaults. It also takes a tap's source. */
  parse(input: Input): Value;
  /** The keys of its input: first that of its name, and then the others. */
  keys: readonly [name: string, ...others: string[]];
  facts(destination: Value): DestinationFacts;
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
export interface PreparedSend {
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
  prepare(node: string, destination: Destination): Promise<PreparedSend | null>;
  /** Whether a header steers the broker, which could lead a message outside a grant. */
  steers(header: string): boolean;
}
