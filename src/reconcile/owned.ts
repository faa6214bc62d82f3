import { Scope } from '../access/grant.ts';
import { placeOfResource } from '../access/places.ts';
import { UNLIMITED } from '../access/views.ts';
import {
  type Declared,
  isRabbitRouting,
  isRouting,
  isTap,
  noun,
  type ObjectName,
  placedObjects,
  type Resource,
  type Routing,
  type Tap,
} from '../model/resource.ts';
import type { OwnedFilter, ResourceRecords } from '../store/resources/resources.ts';

/** What the records say is ours on one broker. Of anything else they say nothing. */
export class Ownership {
  /** Artemis's diverts and settings, those being removed included. */
  readonly routing: readonly Routing[];
  /** Stopped ones included. */
  readonly taps: readonly Tap[];
  readonly #owners = new Map<string, Resource>();

  constructor(records: readonly Resource[]) {
    this.taps = records.filter(isTap);
    this.routing = records.filter(isRouting);
    for (const tap of this.taps) for (const object of placedObjects(tap.status)) this.#owners.set(keyOf(object), tap);
    for (const record of records) if (!isTap(record) && isPlaced(record)) this.#owners.set(keyOf(record), record);
  }

  /** The record of the object itself, or of the tap that it is part of. */
  of(object: ObjectName): Resource | null {
    return this.#owners.get(keyOf(object)) ?? null;
  }
}

/** False where whatever has the record's name is somebody else's. */
export function isPlaced({ status }: Declared): boolean {
  return (
    status.nodes.some(({ applied, state }) => applied !== undefined && state !== 'FAILED') ||
    !status.hazards.some(({ code }) => code === 'NAME_TAKEN')
  );
}

function keyOf({ kind, name }: ObjectName): string {
  return `${kind} ${name}`;
}

export function driftNotice(resource: Resource): string {
  const subject = `This ${noun(resource.kind)}`;
  if (resource.status.state === 'STOPPED') return `${subject} was removed from the broker.`;
  if (isRabbitRouting(resource)) {
    return `${subject} stays on the broker, over restarts, until it is removed or what it depends on is deleted. Unless your definitions file has it, a broker built from that file will lack it.`;
  }
  if (isTap(resource) && 'rabbitmq' in resource.spec.source) {
    return `${subject} outlives broker restarts. The broker deletes its objects after 7 days without Tapline, and next to an alternate exchange its queue goes with the gateway. A running gateway puts it back, also on a broker built anew.`;
  }
  const isRepaired = isTap(resource) || resource.spec.onDrift === 'REPAIR';
  if (resource.status.hazards.some(({ code }) => code === 'NO_PERSISTENCE')) {
    const reaction = isRepaired ? 'a running gateway puts it back' : 'that shows as drift';
    return `${subject} is on a broker without persistence, which keeps only its broker.xml over a restart or reload. If the broker loses it, ${reaction}. It is Tapline's until it is removed.`;
  }
  const remedy = isTap(resource)
    ? 'A running gateway puts it on such a broker again.'
    : 'To end the drift, add its `brokerXml` to that file, or use its `brokerProperties`, and release it.';
  return `${subject} outlives broker restarts, and stays until it is removed. Unless your broker.xml has it, a broker built from that file will lack it. ${remedy}`;
}

/** What callers can read of the records. */
export class Owned {
  readonly #records: ResourceRecords;
  readonly #scope: Scope;

  constructor(records: ResourceRecords, scope = Scope.EVERYTHING) {
    this.#records = records;
    this.#scope = scope;
  }

  within(scope: Scope): Owned {
    return new Owned(this.#records, scope);
  }

  async on(broker: string): Promise<Ownership> {
    return new Ownership(this.#visible(await this.#records.onBroker(broker)));
  }

  /** Refuses one that is outside the scope. */
  async toChange(id: string): Promise<Resource | undefined> {
    const [resource] = await this.#records.withIds([id]);
    if (resource) this.#scope.require(placeOfResource(resource), 'what has this id');
    return resource;
  }

  /** The text by which `list` is sorted. */
  keyOf = ({ broker, kind, name }: Resource): string => [broker, kind, name].join('\n');

  async list(filter: OwnedFilter, afterKey: string | undefined, limit: number): Promise<Resource[]> {
    const found = await this.#records.owned(filter, afterKey?.split('\n'), this.#scope.isNarrowed ? UNLIMITED : limit);
    return this.#visible(found).slice(0, limit);
  }

  async count(filter: OwnedFilter): Promise<number> {
    if (this.#scope.isNarrowed) return (await this.list(filter, undefined, UNLIMITED)).length;
    return this.#records.countOwned(filter);
  }

  #visible(records: Resource[]): Resource[] {
    return this.#scope.isNarrowed ? records.filter((record) => this.#scope.covers(placeOfResource(record))) : records;
  }
}
