import { Scope } from '../access/grant.ts';
import { requireAccepted } from '../model/confirmation.ts';
import { cursorCodec } from '../model/cursor.ts';
import { Failure } from '../model/failure.ts';
import type { Hazard } from '../model/hazard.ts';
import type { Maybe } from '../model/input.ts';
import { counted } from '../model/plural.ts';
import type { Principal } from '../model/principal.ts';
import type { BulkAction, BulkOutcome, MessageTally, PreparedBulk, QueuedMessage } from '../port/queues.ts';
import type { Plan } from '../port/steps.ts';
import { quoted } from './listing/nodes.ts';
import { type OpenQueue, openQueue, type QueueInput } from './open.ts';
import { type QueueParts, writerTo } from './parts.ts';
import type { PlacedMessage } from './reading/choice.ts';
import { type SelectionInput, selectionFrom } from './selection.ts';

export type BulkInput = QueueInput & SelectionInput;
export type BulkResult = BulkOutcome & { node: string; tally: MessageTally; hazards: Hazard[] };

export interface BrowsedPage {
  node: string;
  messages: (PlacedMessage & { cursor: string })[];
  hasMore: boolean;
}

/** A queue has no keys to seek by. So a cursor is a count, with the id of the last message to check it by. */
export const browseCursor = cursorCodec(
  'browse1',
  [/[1-9]\d{0,8}/, /\d{1,19}/],
  'This is not a cursor of a queue. Pass `pageInfo.endCursor` as it came.',
  'after',
);

const VERBS = { retry: 'Retry', move: 'Move', purge: 'Delete' };

/** Looks at, and acts on, the messages that wait in one queue of one node. None of it is recorded as intent. */
export class Queues {
  readonly #parts: QueueParts;
  readonly #scope: Scope;

  constructor(parts: QueueParts, scope = Scope.EVERYTHING) {
    this.#parts = parts;
    this.#scope = scope;
  }

  within(scope: Scope): Queues {
    return new Queues(this.#parts, scope);
  }

  /** Only where it has no side effect. */
  async browse(
    input: QueueInput & { filter?: Maybe<string>; after?: Maybe<string> },
    size: number,
    { id: actor }: Principal,
  ): Promise<BrowsedPage> {
    const [count = 0, lastId] = input.after ? browseCursor.decode(input.after) : [];
    if (this.#parts.fleet.within(this.#scope).require(input.broker).queues?.browsesFreely === false) {
      const message = 'On this broker a look at a queue has side effects, so it is a mutation: use peekQueue.';
      throw new Failure('UNSUPPORTED', message, { field: 'broker' });
    }
    const { node, handle } = await this.#open(input);
    const description = `browse queue ${quoted([input.queue])}`;
    await this.#parts.audit.note({ actor, action: 'BROWSE', broker: input.broker, node, description });
    // The last message is read again. If it has moved, a count from the head would pass others over.
    const again = lastId ? 1 : 0;
    const offset = Number(count);
    const found = await handle.browse({ filter: input.filter ?? null, offset: offset - again, size: size + again });
    if (lastId && found.messages[0]?.id !== lastId) {
      const message =
        'Messages before this cursor have left the queue, or it is of another queue or filter. Start again.';
      throw new Failure('INVALID_CURSOR', message, { field: 'after' });
    }
    return pageOf(input, node, found.messages.slice(again), offset, found.hasMore);
  }

  async peek(input: QueueInput, size: number, { id: actor }: Principal): Promise<BrowsedPage & { hazards: Hazard[] }> {
    const { node, handle } = await this.#open(input);
    const hazards = await handle.browseHazards();
    requireAccepted(hazards, input.acceptHazards ?? []);
    let page = pageOf(input, node, [], 0, false);
    const look = async (): Promise<void> => {
      const { messages, hasMore } = await handle.browse({ filter: null, offset: 0, size });
      page = pageOf(input, node, messages, 0, hasMore);
    };
    const step = `take up to ${counted(size, 'message')} of queue ${quoted([input.queue])} and give them back`;
    await (hazards.length > 0 ? writerTo(this.#parts, input.broker, node, actor)(step, look) : look());
    return { ...page, hazards };
  }

  async plan(action: BulkAction, input: BulkInput): Promise<Plan> {
    const { node, tally, hazards } = await this.#prepare(action, input);
    const to = action.kind === 'move' ? ` to ${action.to}` : '';
    const description = `${VERBS[action.kind]} ${counted(tally.count, 'message')} of queue ${input.queue}${to} on node ${node}`;
    const step = { action: 'update', kind: 'QUEUE', name: input.queue, node, description } as const;
    return { steps: tally.count > 0 ? [step] : [], hazards, messages: tally };
  }

  async carryOut(action: BulkAction, input: BulkInput, { id: actor }: Principal): Promise<BulkResult> {
    const { node, tally, hazards, carryOut } = await this.#prepare(action, input);
    requireAccepted(hazards, input.acceptHazards ?? []);
    return { ...(await carryOut(writerTo(this.#parts, input.broker, node, actor))), node, tally, hazards };
  }

  async #prepare(action: BulkAction, input: BulkInput): Promise<PreparedBulk & { node: string }> {
    const selection = selectionFrom(input);
    const { node, handle } = await this.#open(input);
    if (action.kind === 'move') await this.#open({ ...input, queue: action.to, node }, 'to');
    const prepared = await handle.prepare(action, selection);
    const reached = { broker: input.broker, vhost: handle.vhost, names: prepared.reaches };
    this.#scope.require(reached, 'every queue that the messages go to');
    return { ...prepared, node };
  }

  #open(input: QueueInput, field?: string): Promise<OpenQueue> {
    return openQueue(this.#parts.fleet, this.#scope, input, field);
  }
}

function pageOf(
  { broker, queue }: QueueInput,
  node: string,
  found: QueuedMessage[],
  offset: number,
  hasMore: boolean,
): BrowsedPage {
  const messages = found.map((message, index) => ({
    ...{ ...message, broker, node, queue },
    cursor: browseCursor.encode(offset + index + 1, message.id ?? 0),
  }));
  return { node, messages, hasMore };
}
