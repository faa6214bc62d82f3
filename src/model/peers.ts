import { Failure } from './failure.ts';

/**
 * The gateways that share one store. Whatever only one of them may do at a time is recorded with that gateway's id,
 * and is up for the taking once the id is no longer among the living.
 */
export interface Peers {
  /** New for each process, and again whenever this one finds that the others have given it up. */
  readonly self: string;
  /** The ids of the gateways that count as alive, by the store's clock. */
  living(): Promise<string[]>;
  /** Tells the other gateways. It may be lost, so it only makes quick what polling guarantees. `text` is short. */
  tell(topic: string, text: string): void;
  /** Hears what other gateways tell, until the returned function is called. */
  hear(topic: string, listener: (text: string) => void): () => void;
}

export interface Member {
  id: string;
  hostName: string;
  startedAt: Date;
  /** The brokers in its configuration, and those of them that it could not use at its last try. */
  brokers: string[];
  unreached: string[];
}

/** What a gateway gets for work that it began before the others gave it up. */
export function givenUp(): Failure {
  return new Failure(
    'CONFLICT',
    'This gateway was silent for longer than its lease, and another has taken over its work. Read the state again, then retry.',
  );
}
