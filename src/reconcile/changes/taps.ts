import { Scope } from '../../access/grant.ts';
import { Failure } from '../../model/failure.ts';
import type { Hazard } from '../../model/hazard.ts';
import type { Principal } from '../../model/principal.ts';
import type { Tap } from '../../model/resource.ts';
import type { TapSpec } from '../../model/tap.ts';
import { sourceOf } from '../../port/registry.ts';
import type { Plan } from '../../port/steps.ts';
import type { TapQuery } from '../../store/resources/resources.ts';
import { type ChangesParts, installResource, planChange, removeResource } from './changes.ts';
import { partsWithin, requireRecordWithin, requireSpecWithin } from './grant-checks.ts';
import { checkGeneration, type Draft, draftOf, RESOURCE_ID_LENGTH } from './record.ts';
import { asRemoved, type Removal } from './removal.ts';
import { type InstallTapInput, type RemoveTapInput, tapSpecFrom } from './tap-input.ts';

/** Stands in a plan's names for the id that a new tap will get. */
const PLANNED_ID = 'x'.repeat(RESOURCE_ID_LENGTH);

function describeSource(spec: TapSpec): string {
  const [kind, source] = sourceOf(spec);
  return kind.describe(source);
}

export function checkReplaceable(existing: Tap, broker: string, spec: TapSpec): void {
  const name = JSON.stringify(existing.name);
  if (existing.intent === 'erased') {
    throw new Failure('CONFLICT', `The tap ${name} is being deleted. Its name is free once its broker is clean.`, {
      field: 'name',
    });
  }
  const source = describeSource(existing.spec);
  if (existing.broker === broker && source === describeSource(spec)) return;
  throw new Failure(
    'SOURCE_CHANGED',
    `The tap ${name} follows ${source} on broker ${JSON.stringify(existing.broker)}, and that cannot change. Choose another name, or free this one with removeTap and deleteMessages.`,
    { field: existing.broker === broker ? 'source' : 'broker' },
  );
}

/** What callers can do with taps. */
export class Taps {
  readonly #parts: ChangesParts;
  readonly #scope: Scope;

  constructor(parts: ChangesParts, scope = Scope.EVERYTHING) {
    this.#scope = scope;
    this.#parts = parts;
  }

  within(scope: Scope): Taps {
    return new Taps(partsWithin(this.#parts, scope), scope);
  }

  async find(name: string): Promise<Tap | null> {
    const tap = await this.#parts.records.tap(name);
    return tap && this.#scope.coversResource(tap) ? tap : null;
  }

  async require(name: string, field: string): Promise<Tap> {
    const tap = await this.find(name);
    if (tap) return tap;
    throw new Failure('NOT_FOUND', `No tap is named ${JSON.stringify(name)}. The \`taps\` query lists them.`, {
      field,
    });
  }

  list(query: TapQuery): Promise<Tap[]> {
    const read = (limit: number): Promise<Tap[]> => this.#parts.records.taps({ ...query, limit });
    return this.#scope.list(read, (tap) => this.#scope.coversResource(tap), query.limit);
  }

  count(broker: string | undefined): Promise<number> {
    return this.#scope.count(
      (limit) => this.list({ broker, limit }),
      () => this.#parts.records.countTaps(broker),
    );
  }

  async planInstall(input: InstallTapInput, actor: Principal): Promise<Plan> {
    const { next, existing } = await this.#draft(input, actor);
    return planChange(this.#parts, { next: existing ? next : { ...next, id: PLANNED_ID }, existing });
  }

  async planRemoval(input: RemoveTapInput): Promise<Plan> {
    return planChange(this.#parts, { next: await this.#removedRecord(input), existing: null });
  }

  async install(input: InstallTapInput, actor: Principal): Promise<{ tap: Tap; hazards: Hazard[] }> {
    const { resource: tap, hazards } = await installResource(
      this.#parts,
      input.broker,
      () => this.#draft(input, actor),
      actor,
    );
    if (tap.spec.removeAt) this.#parts.wake(tap.broker);
    return { tap, hazards };
  }

  /** `tap` is null once the record is gone. */
  async remove(input: RemoveTapInput, actor: Principal): Promise<Removal & { tap: Tap | null }> {
    const { id, broker } = await this.#toRemove(input.name);
    const draft = async (): Promise<Tap> => {
      const tap = await this.#removedRecord(input);
      if (tap.id === id) return tap;
      throw new Failure('CONFLICT', 'Another tap took this name just now. Read it, then retry.');
    };
    return { ...(await removeResource(this.#parts, broker, draft, actor)), tap: await this.find(input.name) };
  }

  /** Names are shared by all callers, so a change has to see the taps that its caller cannot. */
  async #toChange(name: string): Promise<Tap | null> {
    const tap = await this.#parts.records.tap(name);
    requireRecordWithin(this.#scope, tap);
    return tap;
  }

  async #toRemove(name: string): Promise<Tap> {
    return (await this.#toChange(name)) ?? this.require(name, 'name');
  }

  async #draft(input: InstallTapInput, actor: Principal): Promise<Draft<Tap>> {
    const spec = tapSpecFrom(input, new Date());
    const wanted = { kind: 'TAP', name: input.name, spec } as const;
    requireSpecWithin(this.#scope, input.broker, wanted);
    const draft = draftOf(wanted, input, await this.#toChange(input.name), actor);
    if (draft.existing) checkReplaceable(draft.existing, input.broker, spec);
    return draft;
  }

  async #removedRecord(input: RemoveTapInput): Promise<Tap> {
    const tap = await this.#toRemove(input.name);
    checkGeneration('TAP', tap, input);
    return asRemoved(tap, input.deleteMessages ? 'erased' : 'removed');
  }
}
