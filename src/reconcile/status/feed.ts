import { Scope } from '../../access/grant.ts';
import type { Logger } from '../../model/logger.ts';
import type { Peers } from '../../model/peers.ts';
import type { Resource } from '../../model/resource.ts';
import { Alarm, stoppable } from '../../model/waiting.ts';
import type { OwnedFilter, ResourceRecords } from '../../store/resources/resources.ts';
import { type StatusChange, StatusMirror, tellPeers } from './mirror.ts';

export type { StatusChange };

interface Listener {
  filter: OwnedFilter;
  /** The newest for each resource, so that a stalled client costs one entry for each. */
  waiting: Map<string, StatusChange>;
  alarm: Alarm;
}

const MAX_INITIAL = 100_000;
const IDLE_MS = 60_000;

function isWanted({ broker, kind, name }: OwnedFilter, resource: Resource): boolean {
  return (
    (broker ?? resource.broker) === resource.broker &&
    (kind ?? resource.kind) === resource.kind &&
    (name ?? resource.name) === resource.name
  );
}

/** Streams changes of status, whichever gateway makes them. */
export class StatusFeed {
  readonly #records: ResourceRecords;
  readonly #peers: Peers;
  readonly #logger: Logger;
  readonly #listeners = new Set<Listener>();
  /** One for all listeners, and none without them. */
  #mirror: StatusMirror | null = null;

  constructor(records: ResourceRecords, peers: Peers, logger: Logger) {
    this.#logger = logger;
    this.#records = records;
    this.#peers = peers;
  }

  publish(change: StatusChange): void {
    this.#mirror?.note(change);
    this.#show(change);
    tellPeers(this.#peers, change);
  }

  within(scope: Scope): Pick<StatusFeed, 'open'> {
    return { open: (filter, startsWithAll) => this.open(filter, startsWithAll, scope) };
  }

  open(filter: OwnedFilter, startsWithAll: boolean, scope = Scope.EVERYTHING): AsyncIterableIterator<StatusChange> {
    return stoppable((signal) => this.#stream(filter, startsWithAll, scope, signal));
  }

  #show(change: StatusChange): void {
    for (const { filter, waiting, alarm } of this.#listeners) {
      if (!isWanted(filter, change.resource)) continue;
      waiting.set(change.resource.id, change);
      alarm.ring();
    }
  }

  async *#stream(
    filter: OwnedFilter,
    startsWithAll: boolean,
    scope: Scope,
    signal: AbortSignal,
  ): AsyncGenerator<StatusChange, void> {
    const listener: Listener = { filter, waiting: new Map(), alarm: new Alarm() };
    const { waiting, alarm } = listener;
    this.#listeners.add(listener);
    this.#mirror ??= new StatusMirror(this.#records, this.#peers, this.#logger, (change) => this.#show(change));
    try {
      // What changes after the list is read must not pass for how things began.
      if (startsWithAll) await this.#mirror.started;
      for (const resource of startsWithAll ? await this.#records.owned(filter, undefined, MAX_INITIAL) : []) {
        if (!waiting.has(resource.id)) waiting.set(resource.id, { resource, isForgotten: false });
      }
      while (!signal.aborted) {
        for (const [id, change] of waiting) {
          waiting.delete(id);
          if (scope.coversResource(change.resource)) yield change;
        }
        await alarm.wait(IDLE_MS, signal);
      }
    } finally {
      this.#listeners.delete(listener);
      if (this.#listeners.size === 0) {
        this.#mirror?.stop();
        this.#mirror = null;
      }
    }
  }
}
