import { Scope } from '../access/grant.ts';
import { isStorable } from '../model/input.ts';
import { type Declared, isTap, type ObjectName, placedObjects, type Resource, type Tap } from '../model/resource.ts';
import { placeOfResource } from '../port/registry.ts';
import type { OwnedFilter, ResourceRecords } from '../store/resources/resources.ts';

/** What the records say is ours on one broker. Of anything else they say nothing. */
export class Ownership {
  /** Those being removed included. */
  readonly declared: readonly Declared[];
  /** Stopped ones included. */
  readonly taps: readonly Tap[];
  readonly #owners = new Map<string, Resource>();

  constructor(records: readonly Resource[]) {
    this.taps = records.filter(isTap);
    this.declared = records.filter((record) => !isTap(record));
    for (const tap of this.taps) for (const object of placedObjects(tap.status)) this.#owners.set(keyOf(object), tap);
    for (const record of this.declared) if (isPlaced(record)) this.#owners.set(keyOf(record), record);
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
    return new Ownership((await this.#records.onBroker(broker)).filter(this.#covers));
  }

  async find(id: string): Promise<Resource | undefined> {
    return (await this.#records.withIds([id].filter(isStorable))).find(
      (each) => each.intent !== 'erased' && this.#covers(each),
    );
  }

  /** Refuses one that is outside the scope. */
  async toChange(id: string): Promise<Resource | undefined> {
    const [resource] = await this.#records.withIds([id]);
    if (resource) this.#scope.require(placeOfResource(resource), 'what has this id');
    return resource;
  }

  /** The text by which `list` is sorted. */
  keyOf = ({ broker, kind, name }: Resource): string => [broker, kind, name].join('\n');

  list(filter: OwnedFilter, afterKey: string | undefined, limit: number): Promise<Resource[]> {
    const read = (most: number): Promise<Resource[]> => this.#records.owned(filter, afterKey?.split('\n'), most);
    return this.#scope.list(read, this.#covers, limit);
  }

  count(filter: OwnedFilter): Promise<number> {
    return this.#scope.count(
      (limit) => this.list(filter, undefined, limit),
      () => this.#records.countOwned(filter),
    );
  }

  readonly #covers = (record: Resource): boolean => this.#scope.coversResource(record);
}
