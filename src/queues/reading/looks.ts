import { Scope } from '../../access/grant.ts';
import { Failure } from '../../model/failure.ts';
import type { Hazard } from '../../model/hazard.ts';
import { invalid, type Maybe } from '../../model/input.ts';
import { counted } from '../../model/plural.ts';
import type { Principal } from '../../model/principal.ts';
import { within } from '../../model/waiting.ts';
import type { Plan } from '../../port/steps.ts';
import type { QueueJobRecords } from '../../store/queue-jobs.ts';
import { requirePlan } from '../jobs/plan.ts';
import { type OpenQueue, openQueue, type QueueInput } from '../open.ts';
import { type ChoiceInput, choiceFrom, type PlacedMessage } from './choice.ts';
import { KeySet, keyOf } from './key.ts';
import { type Coverage, type Look, type LookParts, lookThrough } from './look.ts';
import { type Group, Summary } from './summary.ts';

export type LookInput = QueueInput & ChoiceInput;

export interface QueueSummary extends Coverage {
  node: string;
  groups: Group[];
  ungrouped: number;
  hazards: Hazard[];
}

export interface LookBatch extends Coverage {
  messages: PlacedMessage[];
  isLast: boolean;
}

const FRAME_BYTES = 2 ** 20;
const MESSAGE_OVERHEAD = 2048;
/** Meanwhile the queue's messages may be held, and others wait for its lock. */
export const STALL_MS = 60_000;

function* framesOf(messages: PlacedMessage[]): Generator<PlacedMessage[]> {
  let [start, bytes] = [0, 0];
  for (const [index, { body }] of messages.entries()) {
    bytes += body.length + MESSAGE_OVERHEAD;
    if (bytes < FRAME_BYTES || index === messages.length - 1) continue;
    yield messages.slice(start, index + 1);
    [start, bytes] = [index + 1, 0];
  }
  yield messages.slice(start);
}

/** Reads whole queues, and leaves every message in them. */
export class Looks {
  readonly #parts: LookParts & { records: QueueJobRecords };
  readonly #scope: Scope;

  constructor(parts: LookParts & { records: QueueJobRecords }, scope = Scope.EVERYTHING) {
    this.#parts = parts;
    this.#scope = scope;
  }

  within(scope: Scope): Looks {
    return new Looks(this.#parts, scope);
  }

  /** What any look at the queue does to it. */
  async plan(input: QueueInput): Promise<Plan> {
    const { node, queue: name, handle, browsesFreely } = await this.#open(input);
    const { count, hazards } = await handle.survey();
    const description = `Take ${counted(count, 'message')} of queue ${name} and put them back`;
    return { steps: browsesFreely ? [] : [{ action: 'update', kind: 'QUEUE', name, node, description }], hazards };
  }

  async summarise(input: LookInput, { id: actor }: Principal): Promise<QueueSummary> {
    const [choice, summary] = [choiceFrom(input), new Summary(input.by)];
    const queue = await this.#open(input);
    const look = { queue, choice, actor, acceptHazards: input.acceptHazards };
    const coverage = await lookThrough(this.#parts, look, async (matches) => {
      for (const message of matches) summary.add(message);
      return true;
    });
    return { ...coverage, node: queue.node, groups: summary.groups, ungrouped: summary.ungrouped };
  }

  /** The look goes only as fast as its batches are taken. */
  async stream(
    input: LookInput & { plan?: Maybe<string> },
    { id: actor }: Principal,
  ): Promise<AsyncIterable<LookBatch>> {
    const given = choiceFrom(input);
    if (input.plan && given.isNarrowed) throw invalid('plan', 'cannot go with `ids`, `filter` or `group`');
    const queue = await this.#open(input);
    const choice = input.plan ? await this.#planned(input.plan, queue) : given;
    const { readable, writable } = new TransformStream<LookBatch, LookBatch>();
    const writer = writable.getWriter();
    async function send(batch: LookBatch): Promise<boolean> {
      const isTaken = await within(
        STALL_MS,
        writer.write(batch).then(
          () => true,
          () => false,
        ),
      );
      if (isTaken !== undefined) return isTaken;
      throw new Failure('LIMIT_EXCEEDED', `The client took no batch for ${STALL_MS / 1000} seconds.`);
    }
    const look = { queue, choice, actor, acceptHazards: input.acceptHazards };
    void lookThrough(this.#parts, look, async (matches, coverage) => {
      for (const messages of framesOf(matches))
        if (!(await send({ ...coverage, messages, isLast: false }))) return false;
      return true;
    })
      .then((coverage) => send({ ...coverage, messages: [], isLast: true }))
      .then(() => writer.close())
      // Once the client has gone, there is nobody to tell.
      .catch((error: unknown) => writer.abort(error).catch(() => {}));
    return readable.values();
  }

  async #planned(id: string, { broker, node, queue, handle }: OpenQueue): Promise<Look['choice']> {
    const plan = await requirePlan(this.#parts.records, this.#scope, id);
    const isSame = plan.broker === broker && plan.queue === queue && plan.vhost === handle.vhost;
    if (!isSame || (plan.vhost === null && plan.node !== node)) throw invalid('plan', 'is of another queue');
    const keys = new KeySet(plan.keys);
    return {
      decode: plan.work.decode ?? undefined,
      verdictOn: (each) => (keys.take(keyOf(each)) ? 'MATCH' : 'NO_MATCH'),
    };
  }

  #open(input: QueueInput): Promise<OpenQueue> {
    return openQueue(this.#parts.fleet, this.#scope, input);
  }
}
