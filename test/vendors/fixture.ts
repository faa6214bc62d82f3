import type { TestGateway } from '../support/gateway.ts';

/** A tap as `TapStatus` gives it. */
interface Tap {
  brokerObjects: { kind: string; name: string }[];
}

/**
 * What the contract suite needs of a vendor: one address with one durable queue on a real broker, for the length of a
 * test. Its actions go to the broker directly, so that they can check the gateway's work.
 */
export interface BrokerFixture {
  /** As `Broker.kind` and `Broker.version` should give them. */
  kind: string;
  version: string;
  /** The broker's entry in the configuration file, named `main`, with one node. */
  entry: { username: string; password: string; nodes: { name: string; management: string; amqp: string }[] };
  address: string;
  queue: string;
  /** The fields that place a name in an input, such as a vhost. */
  scope: object;
  /** A selection on `Broker` that has the queue under the key `queue`. */
  selectQueue(selection: string): string;

  /** Durable messages whose bodies are the numbers. */
  send(first: number, last: number): Promise<unknown>;
  /** Attaches a consumer to the queue, and gives the bodies that it has had. */
  consume(): Promise<() => string[]>;
  /** How many messages wait in the queue. */
  depth(): Promise<number>;
  deleteQueue(): Promise<unknown>;

  taps: {
    source: object;
    /** A source of another vendor's. */
    foreignSource: object;
    /** Stops copies from reaching the tap's buffer. */
    cutFeed(tap: Tap): Promise<unknown>;
    deleteBuffer(tap: Tap): Promise<unknown>;
    /** What is on the broker for the address and the tap. */
    objects(tap: Tap | null): Promise<unknown>;
  };

  /** One kind of resource, with one number in its spec. */
  resource: {
    /** As in `install<kind>` and `remove<kind>`. */
    kind: string;
    /** The input fields that name it, and those that give it the number. */
    key: object;
    spec(value: number): object;
    read(): Promise<number | undefined>;
    write(value: number): Promise<unknown>;
  };

  /** The queue's messages through the gateway, which must leave them there. */
  browse(gateway: TestGateway): Promise<{ body: { text: string } }[]>;
  /** `DestinationInput` for an address. */
  destination(address: string): object;
  /** A backup file with only what is this test's. */
  ownPartOf(backup: object): object;
}
