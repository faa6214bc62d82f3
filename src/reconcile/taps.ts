import { isDeepStrictEqual } from 'node:util';
import type { Fleet } from '../brokers/fleet.ts';
import { Failure } from '../model/failure.ts';
import type { Hazard } from '../model/hazard.ts';
import type { Principal } from '../model/principal.ts';
import { randomId } from '../model/random-id.ts';
import type { Resource, Status, Tap } from '../model/resource.ts';
import { sourceAddress } from '../model/tap.ts';
import type { ResourceRecords, TapQuery } from '../store/resources.ts';
import { type Plan, preflight, requireAccepted } from './preflight.ts';
import type { Reconciled, Reconciler } from './reconciler.ts';
import { asRemoved, type Removal, removalOf } from './removal.ts';
import { type Guards, type InstallTapInput, type RemoveTapInput, tapSpecFrom } from './tap-input.ts';

const TAP_ID_LENGTH = 10;
/** Stands in a plan's names for the id that a new tap will get. */
const PLANNED_ID = 'x'.repeat(TAP_ID_LENGTH);

export interface TapsParts {
  fleet: Fleet;
  records: ResourceRecords;
  reconciler: Reconciler;
  /** Has the broker's loop take a fresh look. */
  wake(broker: string): void;
}

function checkGeneration(existing: Resource | null, { ifGeneration }: Guards): void {
  const actual = existing?.generation ?? 0;
  if (ifGeneration === null || ifGeneration === undefined || ifGeneration === actual) return;
  const state = existing ? `is at generation ${actual}` : 'does not exist';
  throw new Failure('CONFLICT', `The tap ${state}, but ifGeneration is ${ifGeneration}. Read it again, then retry.`, {
    field: 'ifGeneration',
  });
}

function checkReplaceable(existing: Tap, next: Tap): void {
  const name = JSON.stringify(existing.name);
  if (existing.intent === 'erased') {
    throw new Failure('CONFLICT', `The tap ${name} is being deleted. Its name is free once its broker is clean.`, {
      field: 'name',
    });
  }
  const address = sourceAddress(existing.spec);
  if (existing.broker === next.broker && address === sourceAddress(next.spec)) return;
  throw new Failure(
    'SOURCE_CHANGED',
    `The tap ${name} follows ${JSON.stringify(address)} on broker ${JSON.stringify(existing.broker)}, and that cannot change. Choose another name, or free this one with removeTap and deleteMessages.`,
    { field: existing.broker === next.broker ? 'source' : 'broker' },
  );
}

/** The record that an install would write. */
function recordFor(input: InstallTapInput, existing: Tap | null, newId: string, actor: Principal): Tap {
  const now = new Date();
  // A new intent starts afresh, but what is on each node is still what was last seen there.
  const nodes = (existing?.status.nodes ?? []).map(({ isDrained: _, ...node }) => ({
    ...node,
    state: 'PENDING' as const,
  }));
  const status: Status = { state: 'PENDING', detail: null, hazards: [], nodes };
  const tap: Tap = {
    id: existing?.id ?? newId,
    broker: input.broker,
    kind: 'TAP',
    name: input.name,
    spec: tapSpecFrom(input, now),
    generation: (existing?.generation ?? 0) + 1,
    intent: 'present',
    acceptedHazards: [...new Set(input.acceptHazards ?? [])],
    status,
    createdAt: existing?.createdAt ?? now,
    installedBy: actor.id,
    installedAt: now,
    reason: input.reason ?? null,
    adoptedAt: null,
  };
  checkGeneration(existing, input);
  if (!existing) return tap;
  checkReplaceable(existing, tap);
  const isUnchanged = existing.intent === 'present' && isDeepStrictEqual(existing.spec, tap.spec);
  return isUnchanged ? { ...existing, acceptedHazards: tap.acceptedHazards, reason: tap.reason } : tap;
}

/** A write that the broker turned down, as opposed to one that may work at the next pass. */
function rejection({ resource, outcomes }: Reconciled): Failure | null {
  const failed = resource.status.nodes.find(({ node, state }) => state === 'FAILED' && outcomes.has(node));
  return (failed && outcomes.get(failed.node)?.failure) ?? null;
}

/** What callers can do with taps. Each change records its intent, then makes one pass. */
export class Taps {
  readonly #parts: TapsParts;

  constructor(parts: TapsParts) {
    this.#parts = parts;
  }

  find(name: string): Promise<Tap | null> {
    return this.#parts.records.tap(name);
  }

  async require(name: string, field: string): Promise<Tap> {
    const tap = await this.find(name);
    if (tap) return tap;
    throw new Failure('NOT_FOUND', `No tap is named ${JSON.stringify(name)}. The \`taps\` query lists them.`, {
      field,
    });
  }

  list(query: TapQuery): Promise<Tap[]> {
    return this.#parts.records.taps(query);
  }

  count(broker: string | undefined): Promise<number> {
    return this.#parts.records.countTaps(broker);
  }

  async planInstall(input: InstallTapInput, actor: Principal): Promise<Plan> {
    return this.#plan(recordFor(input, await this.find(input.name), PLANNED_ID, actor));
  }

  async planRemoval(input: RemoveTapInput): Promise<Plan> {
    return this.#plan(await this.#removedRecord(input));
  }

  async install(input: InstallTapInput, actor: Principal): Promise<{ tap: Tap; hazards: Hazard[] }> {
    const { fleet, records, reconciler, wake } = this.#parts;
    const broker = fleet.require(input.broker);
    const inspection = await fleet.inspect(broker);
    return reconciler.exclusively(broker.name, async () => {
      const existing = await this.find(input.name);
      const tap = recordFor(input, existing, randomId(TAP_ID_LENGTH), actor);
      const { hazards } = await preflight(broker, inspection, tap);
      requireAccepted(hazards, tap.acceptedHazards);

      await (existing ? records.replace(tap) : records.create(tap));
      const reconciled = await reconciler.reconcile(tap, inspection, actor.id);
      if (tap.spec.removeAt) wake(broker.name);
      const rejected = rejection(reconciled);
      if (!rejected) return { tap: reconciled.resource as Tap, hazards };

      const restored = existing ?? asRemoved(reconciled.resource, 'erased');
      await records.replace(restored);
      await reconciler.reconcile(restored, inspection, actor.id);
      const outcome = existing ? 'The tap stays as it was.' : 'The install was undone.';
      throw new Failure(rejected.code, `${rejected.message} ${outcome}`, { hazards });
    });
  }

  /** `tap` is null once the record is gone. */
  async remove(input: RemoveTapInput, actor: Principal): Promise<Removal & { tap: Tap | null }> {
    const { fleet, records, reconciler, wake } = this.#parts;
    const { id, broker: brokerName } = await this.require(input.name, 'name');
    const broker = fleet.find(brokerName);
    const inspection = broker ? await fleet.glance(broker) : null;
    return reconciler.exclusively(brokerName, async () => {
      const tap = await this.#removedRecord(input);
      if (tap.id !== id) throw new Failure('CONFLICT', 'Another tap took this name just now. Read it, then retry.');
      await records.replace(tap);
      const reconciled = await reconciler.reconcile(tap, inspection, actor.id);
      if (reconciled.resource.status.state === 'REMOVING') wake(brokerName);
      return { ...removalOf(reconciled), tap: await this.find(input.name) };
    });
  }

  async #removedRecord(input: RemoveTapInput): Promise<Tap> {
    const tap = await this.require(input.name, 'name');
    checkGeneration(tap, input);
    return asRemoved(tap, input.deleteMessages ? 'erased' : 'removed') as Tap;
  }

  async #plan(tap: Tap): Promise<Plan> {
    const { fleet } = this.#parts;
    const broker = fleet.require(tap.broker);
    return preflight(broker, await fleet.inspect(broker), tap);
  }
}
