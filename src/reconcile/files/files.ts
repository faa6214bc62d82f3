import { Scope } from '../../access/grant.ts';
import { requireRole } from '../../access/roles.ts';
import { Failure } from '../../model/failure.ts';
import type { HazardCode } from '../../model/hazard.ts';
import type { Maybe } from '../../model/input.ts';
import type { Principal } from '../../model/principal.ts';
import { type Declared, isTap, noun, type Resource, type Tap } from '../../model/resource.ts';
import { resourceKind } from '../../port/registry.ts';
import { type Adoptable, adoptableOn } from '../adoptable.ts';
import { type ChangesParts, recordOf } from '../changes/changes.ts';
import { partsWithin, requireRecordWithin, requireRunningWithin, requireSpecWithin } from '../changes/grant-checks.ts';
import type { InstallRequest } from '../changes/input.ts';
import { type Draft, draftOf } from '../changes/record.ts';
import { asRemoved } from '../changes/removal.ts';
import { checkReplaceable } from '../changes/taps.ts';
import { entryOf, placeInFile } from './entry.ts';
import { asFailure, planOnBroker, type Verdict, verdict } from './plan.ts';

/** One item of one of a file's lists. `read` checks what needs no broker. */
export interface FileEntry {
  list: string;
  index: number;
  read(): InstallRequest<Resource>;
}

export interface FileOptions {
  set?: Maybe<string>;
  /** The brokers on which what the set installed, and the file lacks, is removed. */
  pruneOn?: Maybe<readonly string[]>;
  /** For those removals. */
  acceptHazards?: Maybe<readonly HazardCode[]>;
}

/** `place` is null for a removal, and `resource` for an entry that could not be read. */
export interface PlannedEntry extends Verdict {
  place: Omit<FileEntry, 'read'> | null;
  resource: Resource | null;
  existing: Resource | null;
}

type Drafted = Draft & Pick<PlannedEntry, 'place'>;

/** A tap's name is unique in the gateway. */
function keyOf({ broker, kind, name }: Pick<Resource, 'broker' | 'kind' | 'name'>): string {
  return JSON.stringify([kind === 'TAP' ? null : broker, kind, name]);
}

/** What others rely on is installed first, and removed last. Removals follow the installs. */
function inOrder(entries: PlannedEntry[]): PlannedEntry[] {
  const orderOf = ({ resource }: PlannedEntry): number => (resource ? placeInFile(resource.kind).order : 0);
  const [installs, removals] = [entries.filter(({ place }) => place), entries.filter(({ place }) => !place)];
  return [...installs.sort((a, b) => orderOf(b) - orderOf(a)), ...removals.sort((a, b) => orderOf(a) - orderOf(b))];
}

/** Plans and exports whole files of resources. It writes nothing: a file is applied by the mutations that its plan names. */
export class ResourceFiles {
  readonly #parts: ChangesParts;
  readonly #scope: Scope;

  constructor(parts: ChangesParts, scope = Scope.EVERYTHING) {
    this.#parts = parts;
    this.#scope = scope;
  }

  within(scope: Scope): ResourceFiles {
    return new ResourceFiles(partsWithin(this.#parts, scope), scope);
  }

  async plan(entries: readonly FileEntry[], options: FileOptions, actor: Principal): Promise<PlannedEntry[]> {
    const records = new Map((await this.#parts.records.all()).map((record) => [keyOf(record), record]));
    const named = new Map<string, FileEntry>();
    const drafts: Drafted[] = [];
    const planned: PlannedEntry[] = [];
    for (const entry of entries) {
      const place = { list: entry.list, index: entry.index };
      try {
        drafts.push({ place, ...(await this.#draft(entry, records, named, actor)) });
      } catch (error) {
        planned.push({ ...verdict('CREATE', { failure: asFailure(error) }), place, resource: null, existing: null });
      }
    }
    // An entry that could not be read may be any record's, so nothing is taken for left out.
    const leftOut = [...records].flatMap(([key, record]) => (planned.length > 0 || named.has(key) ? [] : record));
    for (const existing of leftOut.filter((record) => this.#isPrunable(record, options))) {
      if (!isTap(existing)) requireRole(actor, resourceKind(existing.kind).role);
      if (existing.adoptedAt && existing.intent === 'present') {
        planned.push({ ...verdict('RELEASE'), place: null, resource: existing, existing });
        continue;
      }
      const next = asRemoved(existing, isTap(existing) ? 'removed' : 'erased');
      drafts.push({ next: { ...next, acceptedHazards: [...(options.acceptHazards ?? [])] }, existing, place: null });
    }
    const brokers = new Set(drafts.map(({ next }) => next.broker));
    const onBrokers = [...brokers].map((name) =>
      this.#planOn(
        name,
        drafts.filter(({ next }) => next.broker === name),
      ),
    );
    return inOrder([...planned, ...(await Promise.all(onBrokers)).flat()]);
  }

  /** By list. With `all`, what could be adopted follows what is owned. */
  async export(only: Maybe<string>, all: boolean): Promise<Record<string, object[]>> {
    const { fleet, records } = this.#parts;
    const brokers = only ? [fleet.require(only)] : fleet.brokers;
    const kept = (await records.all()).filter(({ broker }) => brokers.some(({ name }) => name === broker));
    const adoptable: Adoptable[][] = [];
    for (const { name } of all ? brokers.toSorted((a, b) => (a.name < b.name ? -1 : 1)) : [])
      adoptable.push((await this.unowned(name)).rows);
    const rows = [
      ...kept.filter(({ intent }) => intent === 'present').map((resource) => ({ resource, more: {} })),
      ...adoptable.flat().map((resource) => ({ resource: resource as Resource, more: { adopt: true } })),
    ].filter(({ resource }) => this.#scope.coversResource(resource));
    const lists: Record<string, object[]> = {};
    const orderOf = (row: (typeof rows)[number]): number => placeInFile(row.resource.kind).order;
    for (const { resource, more } of rows.sort((a, b) => orderOf(b) - orderOf(a))) {
      const { list } = placeInFile(resource.kind);
      lists[list] ??= [];
      lists[list].push({ ...entryOf(resource), ...more });
    }
    return lists;
  }

  /** What could be adopted on a broker, and has no record. */
  async unowned(name: string): Promise<{ rows: Adoptable[]; unreadNodes: string[] }> {
    const { fleet, records } = this.#parts;
    const broker = fleet.require(name);
    const inspection = await fleet.inspect(broker);
    const found = await adoptableOn(broker, inspection);
    const recorded = new Set((await records.onBroker(broker.name)).map(keyOf));
    return {
      rows: found.filter((each) => !recorded.has(keyOf(each)) && this.#scope.coversResource(each as Resource)),
      unreadNodes: inspection.nodes.filter(({ active }) => active === null).map((node) => node.name),
    };
  }

  #isPrunable(record: Resource, { set, pruneOn }: FileOptions): boolean {
    const isOfSet = Boolean(set) && record.set === set && pruneOn?.includes(record.broker) === true;
    return isOfSet && record.status.state !== 'STOPPED' && this.#scope.coversResource(record);
  }

  async #draft(
    entry: FileEntry,
    records: ReadonlyMap<string, Resource>,
    named: Map<string, FileEntry>,
    actor: Principal,
  ): Promise<Draft> {
    const { wanted, input, isAdopting = false } = entry.read();
    const { kind, name } = wanted;
    const { name: broker } = this.#parts.fleet.require(input.broker);
    if (kind !== 'TAP') requireRole(actor, resourceKind(kind).role);
    requireSpecWithin(this.#scope, broker, wanted);
    const key = keyOf({ broker, kind, name });
    const twin = named.get(key);
    if (twin) throw new Failure('INVALID_INPUT', `This ${noun(kind)} is also in ${twin.list}[${twin.index}].`);
    named.set(key, entry);
    const existing = records.get(key) ?? null;
    requireRecordWithin(this.#scope, existing);
    if (kind !== 'TAP') await requireRunningWithin(this.#scope, this.#parts.fleet, { broker, kind, name } as Declared);
    else if (existing) checkReplaceable(existing as Tap, broker, (wanted as Tap).spec);
    return { isAdopting, ...draftOf(wanted, input, existing, actor) };
  }

  async #planOn(name: string, drafts: readonly Drafted[]): Promise<PlannedEntry[]> {
    const { fleet } = this.#parts;
    const broker = fleet.require(name);
    const inspection = await fleet.inspect(broker);
    const recorded = drafts.map((draft) => ({ ...draft, next: recordOf(draft, inspection) }));
    const verdicts = await planOnBroker(broker, inspection, recorded);
    // The spread comes last: adding keys after one is slow enough in V8 to show in a large file's plan.
    return recorded.map(({ place, next, existing }, index) => ({
      place,
      resource: next,
      existing,
      ...(verdicts[index] as Verdict),
    }));
  }
}
