import { Scope } from '../../access/grant.ts';
import type { JobKind } from '../../jobs/job.ts';
import type { Jobs } from '../../jobs/jobs.ts';
import { filterFrom, type MessageFilterInput } from '../../message/filter/filter.ts';
import { requireAccepted } from '../../model/confirmation.ts';
import { Failure } from '../../model/failure.ts';
import { type Hazard, type HazardCode, hazard } from '../../model/hazard.ts';
import { invalid, type Maybe } from '../../model/input.ts';
import type { Place } from '../../model/place.ts';
import type { Principal } from '../../model/principal.ts';
import type { Tap } from '../../model/resource.ts';
import { placeOfResource, sourceAddress } from '../../port/registry.ts';
import type { Plan } from '../../port/steps.ts';
import type { JobRow } from '../../store/jobs.ts';
import { encodeCursor } from '../../store/log/cursor.ts';
import { REPLAYS_KEPT, type Replay, type ReplayOfTap, type ReplayQuery } from '../../store/replays.ts';
import { checkRate, RATES } from '../pace.ts';
import { capFrom } from '../selection.ts';
import {
  type DestinationInput,
  destinationFrom,
  factsOf,
  placeOfDestination,
  vendorKindOf,
} from '../sending/destination.ts';
import { planOfSending, routeTo } from '../sending/route.ts';
import { countRange, type PreparedReplay, type RangeCount } from './count.ts';
import { type RangeInput, rangeOf } from './range.ts';
import { repeatsOf } from './remainder.ts';
import { type RunParts, replayKind } from './run.ts';

export const MAX_REPLAYED = 1_000_000;

export interface ReplayInput extends RangeInput {
  filter?: Maybe<MessageFilterInput>;
  broker?: Maybe<string>;
  node?: Maybe<string>;
  to?: Maybe<DestinationInput>;
  perSecond?: Maybe<number>;
  maxMessages?: Maybe<number>;
  includeReplays?: Maybe<boolean>;
  acceptHazards?: Maybe<readonly HazardCode[]>;
}

type NewReplay = Omit<Replay, Exclude<keyof JobRow, 'broker'> | 'sent' | 'possibleDuplicates'>;

interface Parts extends RunParts {
  jobs: Jobs;
}

const AGAIN = 'They go back to the tapped source and are routed anew, so queues that had them get them again.';

function placesOf(tap: Tap, { broker, destination }: Pick<Replay, 'broker' | 'destination'>): Place[] {
  return [placeOfResource(tap), placeOfDestination(broker, destination)];
}

/** Sends captured messages again, in the background. */
export class Replays {
  readonly #parts: Parts;
  readonly #scope: Scope;
  readonly #kind: JobKind<Replay, PreparedReplay>;

  constructor(parts: Parts, scope = Scope.EVERYTHING, kind = parts.jobs.add(replayKind(parts))) {
    this.#parts = parts;
    this.#scope = scope;
    this.#kind = kind;
  }

  within(scope: Scope): Replays {
    return new Replays(this.#parts, scope, this.#kind);
  }

  async plan(tap: Tap, input: ReplayInput): Promise<Plan> {
    const { prepared, hazards, count, matched, skipped } = await this.#prepare(tap, input);
    return planOfSending(prepared.route, { count, matched, skipped }, hazards);
  }

  /** Resolves once the replay is stored as running. A refusal sends nothing. */
  async start(tap: Tap, input: ReplayInput, principal: Principal): Promise<{ replay: Replay; hazards: Hazard[] }> {
    const { prepared, hazards, data } = await this.#prepare(tap, input);
    requireAccepted(hazards, input.acceptHazards ?? []);
    const needs = { role: 'operator' as const, places: placesOf(tap, data) };
    await this.#parts.records.makeRoom(tap.id);
    const replay = await this.#parts.jobs.start(this.#kind, { data, principal, needs, prepared });
    if (replay) return { replay, hazards };
    const message = 'A replay of this tap is running, and it takes one at a time. `replays` shows it.';
    throw new Failure('CONFLICT', message, { field: 'tap' });
  }

  async find(id: string): Promise<Replay | null> {
    const found = await this.#parts.records.find(id);
    return found && this.#covers(found) ? found.replay : null;
  }

  /** Newest first. */
  async list(query: ReplayQuery): Promise<Replay[]> {
    const read = (limit: number): Promise<ReplayOfTap[]> => this.#parts.records.list(query, limit);
    return (await this.#scope.list(read, (found) => this.#covers(found), REPLAYS_KEPT)).map(({ replay }) => replay);
  }

  async cancel(id: string): Promise<Replay> {
    if (await this.find(id)) await this.#parts.jobs.cancel(this.#kind, id);
    const replay = await this.find(id);
    if (replay) return replay;
    throw new Failure('NOT_FOUND', 'No replay has this id. `replays` lists those of a tap.', { field: 'id' });
  }

  #covers({ replay, tap }: ReplayOfTap): boolean {
    return placesOf(tap, replay).every((place) => this.#scope.covers(place));
  }

  async #prepare(tap: Tap, input: ReplayInput): Promise<RangeCount & { prepared: PreparedReplay; data: NewReplay }> {
    const { fleet, logs } = this.#parts;
    const [maxMessages, perSecond] = [capFrom(input.maxMessages), input.perSecond ?? RATES.usual];
    if (maxMessages > MAX_REPLAYED) throw invalid('maxMessages', `may be ${MAX_REPLAYED} at most`);
    checkRate(perSecond);
    const range = await rangeOf(logs, tap, input, filterFrom(input.filter));
    const destination = destinationFrom(input.to ?? tap.spec.source);
    if (vendorKindOf(destination) !== vendorKindOf(tap.spec.source)) {
      throw invalid('to', "must be on the same kind of broker as the tap, whose messages have that kind's types");
    }
    const broker = input.broker ?? tap.broker;
    const route = await routeTo(fleet, this.#scope, { broker, node: input.node }, destination);
    const prepared = { range, route, includesReplays: input.includeReplays === true };
    const found = await countRange(logs, prepared, maxMessages);
    const { name, vhost } = factsOf(destination);
    const isSource = broker === tap.broker && name === sourceAddress(tap.spec) && vhost === placeOfResource(tap).vhost;
    const again = isSource ? [hazard('NOTICE', 'DELIVERED_AGAIN', `${AGAIN} ${route.unreached ?? ''}`.trim())] : [];
    const cursor = encodeCursor(tap, range.after);
    const { includesReplays } = prepared;
    const data = {
      ...{ tapId: tap.id, broker: route.broker.name, node: route.node, destination: route.destination },
      ...{ total: found.count, skipped: found.skipped, perSecond, cursor, through: encodeCursor(tap, range.through) },
      selection: { filter: range.filter, includesReplays, after: cursor, isNodeChosen: typeof input.node === 'string' },
    };
    const { inDoubt, hazards } = repeatsOf(data, await this.list({ tapId: tap.id }));
    return { ...found, hazards: [...found.hazards, ...hazards, ...again], prepared, data: { ...data, inDoubt } };
  }
}
