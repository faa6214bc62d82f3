import type { Scope } from '../../access/grant.ts';
import { type Edits, type EditsInput, editsFrom, Unmendable } from '../../message/mend/edits.ts';
import { mendingOf } from '../../message/mend/mend.ts';
import { Failure } from '../../model/failure.ts';
import { type Hazard, hazard } from '../../model/hazard.ts';
import { invalid, isStorable, type Maybe } from '../../model/input.ts';
import { counted } from '../../model/plural.ts';
import type { Principal } from '../../model/principal.ts';
import { randomId } from '../../model/random-id.ts';
import { purgeHazards } from '../../port/bulk.ts';
import { MAX_NAME_LENGTH } from '../../port/inventory.ts';
import type { MessageTally, QueuedMessage } from '../../port/queues.ts';
import { PLAN_MINUTES, type QueueJobRecords, type QueuePlan } from '../../store/queue-jobs.ts';
import type { QueueAction } from '../../store/tables/queue-jobs.ts';
import { type OpenQueue, openQueue, type QueueInput } from '../open.ts';
import { type Choice, type ChoiceInput, choiceFrom, type PlacedMessage } from '../reading/choice.ts';
import { keyOf } from '../reading/key.ts';
import { type Coverage, type LookParts, lookThrough, unreadOf } from '../reading/look.ts';
import { type Group, Summary } from '../reading/summary.ts';

export const MAX_PLANNED = 1_000_000;
const MAX_TARGETS = 200;

export interface PlanInput extends QueueInput, ChoiceInput, EditsInput {
  action: QueueAction;
  all?: Maybe<boolean>;
  first?: Maybe<number>;
  to?: Maybe<string>;
  onlyWhole?: Maybe<boolean>;
}

export interface Planned extends Coverage {
  id: string;
  node: string;
  tally: MessageTally;
  /** The first message, with the body that the edits give it. */
  mended: PlacedMessage | null;
  groups: Group[];
  ungrouped: number;
  hazards: Hazard[];
}

export async function requirePlan(records: QueueJobRecords, scope: Scope, id: string): Promise<QueuePlan> {
  const plan = await records.findPlan(id);
  if (plan && scope.covers(plan.place)) return plan;
  const message = `No plan has this id. A plan is for one job, and lasts ${PLAN_MINUTES} minutes.`;
  throw new Failure('NOT_FOUND', message, { field: 'plan' });
}

/** Null for a discard, and for a message to be retried that names no queue. */
export function targetOf({ action, to }: Pick<QueuePlan, 'action' | 'to'>, { origin }: QueuedMessage): string | null {
  return action === 'RETRY' ? (origin?.queue ?? null) : to;
}

/** All that stands in a job's way now. */
export async function hazardsOf(
  { handle }: OpenQueue,
  { action, work }: Pick<QueuePlan, 'action' | 'work'>,
): Promise<Hazard[]> {
  const targets = work.targets.map(({ name }) => name);
  const planned = { targets, isRetry: action === 'RETRY', isMended: work.edits !== null };
  return [...work.hazards, ...(await handle.workHazards(planned)), ...(await handle.survey()).hazards];
}

/** Everything has to be asked for by name, so that a variable which was left unset takes nothing. */
function check({ action, all, first, to, queue }: PlanInput, { isNarrowed }: Choice, edits: Edits | null): void {
  if (all && isNarrowed) throw invalid('all', 'cannot go with `ids`, `filter` or `group`');
  if (!all && !isNarrowed)
    throw invalid('all', 'must be true, unless you give `ids`, a `group` or a `filter` that is not empty');
  if ((first ?? 1) < 1) throw invalid('first', 'must be 1 or more');
  if ((action === 'MOVE') !== (typeof to === 'string')) throw invalid('to', 'is needed for a move, and only for that');
  if (to === queue) throw invalid('to', 'is the queue that the messages are in');
  if (action === 'DISCARD' && edits) throw invalid('set', 'cannot go with a discard');
}

/** Sorts the matches of a look into those that a job will act on, and those that it cannot. */
class Planner {
  readonly keys: Buffer[] = [];
  readonly summary = new Summary(null);
  readonly counts = new Map<string, number>();
  /** By a queue's name. Null for one that nothing can go to. */
  readonly placeNames = new Map<string | null, string | null>([[null, null]]);
  readonly #skipped = new Map<string, number>();
  readonly #input: PlanInput;
  readonly #queue: OpenQueue;
  readonly #edits: Edits | null;
  count = 0;
  mended: PlacedMessage | null = null;
  #losingOrigin = 0;

  constructor(input: PlanInput, queue: OpenQueue, edits: Edits | null) {
    this.#input = input;
    this.#queue = queue;
    this.#edits = edits;
  }

  async add(matches: readonly PlacedMessage[]): Promise<void> {
    const { action, to = null } = this.#input;
    let keys = '';
    for (const message of matches) {
      if (this.count === this.#input.first) break;
      const target = targetOf({ action, to }, message);
      if (!this.placeNames.has(target)) await this.find(target as string);
      const obstacle = this.#obstacleTo(message, target);
      if (obstacle) {
        this.#skipped.set(obstacle, (this.#skipped.get(obstacle) ?? 0) + 1);
        continue;
      }
      keys += keyOf(message);
      if (this.count++ === 0) this.mended = this.#withEdits(message);
      this.summary.add(message);
      if (target !== null) this.counts.set(target, (this.counts.get(target) ?? 0) + 1);
      if (action === 'MOVE' && message.origin && message.envelope.damage) this.#losingOrigin++;
    }
    this.keys.push(Buffer.from(keys, 'hex'));
    if (this.count <= MAX_PLANNED) return;
    throw new Failure('LIMIT_EXCEEDED', `A job takes ${MAX_PLANNED} messages at most. Choose fewer.`, {
      field: 'filter',
    });
  }

  /** A producer can put any name in a message's origin. */
  async find(name: string): Promise<string | null> {
    if (this.placeNames.size > MAX_TARGETS) {
      const message = `The messages name over ${MAX_TARGETS} original queues. Choose fewer, as by \`origin.queue\`.`;
      throw new Failure('LIMIT_EXCEEDED', message, { field: 'filter' });
    }
    const isPlain = name !== '' && name.length <= MAX_NAME_LENGTH && isStorable(name) && name !== this.#queue.queue;
    const placeName = isPlain ? await this.#queue.handle.findTarget(name) : null;
    this.placeNames.set(name, placeName);
    return placeName;
  }

  get skipped(): number {
    return [...this.#skipped.values()].reduce((sum, count) => sum + count, 0);
  }

  hazards(coverage: Coverage): Hazard[] {
    const left: [string, number][] = [
      ...this.#skipped,
      ['the filter could not be decided, as when a body cannot be decoded', coverage.unsearched],
      ['they were not read: they are in delivery, scheduled or gone', unreadOf(coverage)],
    ];
    const lost = `${counted(this.#losingOrigin, 'message')} cannot be read whole, so the broker moves them, and overwrites their origin.`;
    return [
      ...(this.#input.action === 'DISCARD' && this.count > 0 ? purgeHazards(this.#queue.queue, this.count) : []),
      ...(this.#losingOrigin > 0 ? [hazard('HARMFUL', 'ORIGIN_LOST', lost)] : []),
      ...left.flatMap(([why, count]) =>
        count > 0
          ? hazard('NOTICE', 'MESSAGES_SKIPPED', `It leaves out ${counted(count, 'message')}, because ${why}.`)
          : [],
      ),
    ];
  }

  #withEdits(message: PlacedMessage): PlacedMessage | null {
    const body = this.#edits && mendingOf(message, message.decode, this.#edits).body;
    return body && { ...message, body, envelope: { ...message.envelope, bodySize: body.length } };
  }

  #obstacleTo(message: PlacedMessage, target: string | null): string | null {
    const { action, onlyWhole } = this.#input;
    if (action === 'RETRY' && this.placeNames.get(target) === null)
      return 'they name no original queue that is here. Move them instead';
    if ((onlyWhole || this.#edits) && message.envelope.damage) return 'they cannot be read whole';
    try {
      if (this.#edits) mendingOf(message, message.decode, this.#edits);
      return null;
    } catch (error) {
      if (error instanceof Unmendable) return error.message;
      throw error;
    }
  }
}

/** Reads the queue, and stores which messages a job is to act on. */
export async function planJob(
  parts: LookParts & { records: QueueJobRecords },
  scope: Scope,
  input: PlanInput,
  { id: actor }: Principal,
): Promise<Planned> {
  const [choice, edits] = [choiceFrom(input), editsFrom(input)];
  check(input, choice, edits);
  const { action, to = null, acceptHazards } = input;
  const queue = await openQueue(parts.fleet, scope, input);
  const { broker, node, handle } = queue;
  const steering = edits?.headers.findIndex(({ name }) => parts.fleet.require(broker).sending?.steers(name)) ?? -1;
  if (steering >= 0) throw invalid(`setHeaders.${steering}.name`, 'is a header that steers the broker');
  const planner = new Planner(input, queue, edits);
  if (to !== null) {
    await openQueue(parts.fleet, scope, { ...input, queue: to, node }, 'to');
    if ((await planner.find(to)) === null) throw invalid('to', "is Tapline's or the broker's own queue");
  }
  const look = { queue, choice, actor, acceptHazards };
  const coverage = await lookThrough(parts, look, (matches) => planner.add(matches).then(() => true));

  const { count, counts, placeNames, summary, skipped, mended } = planner;
  const names = [handle.placeName, ...[...counts.keys()].map((name) => placeNames.get(name) as string)];
  const place = { broker, vhost: handle.vhost, names: [...new Set(names)] };
  scope.require(place, 'every queue that the messages go to');
  const targets = [...counts].map(([name, each]) => ({ name, count: each }));
  const work = { decode: choice.decode ?? null, edits, targets, hazards: planner.hazards(coverage) };
  const [id, hazards] = [randomId(16), await hazardsOf(queue, { action, work })];
  const subject = { broker, node, vhost: handle.vhost, queue: queue.queue, action, to, place };
  await parts.records.addPlan({ id, ...subject, total: count, work, keys: Buffer.concat(planner.keys) });
  const { matched } = coverage;
  const tally = { count, matched, skipped, missingIds: [...choice.missingIds], targets };
  return { ...coverage, id, node, tally, mended, groups: summary.groups, ungrouped: summary.ungrouped, hazards };
}
