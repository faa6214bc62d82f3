import { Scope } from '../access/grant.ts';
import { requireAccepted } from '../model/confirmation.ts';
import { cursorCodec } from '../model/cursor.ts';
import { Failure } from '../model/failure.ts';
import type { Hazard, HazardCode } from '../model/hazard.ts';
import { checkText, invalid, type Maybe } from '../model/input.ts';
import { counted } from '../model/plural.ts';
import type { Principal } from '../model/principal.ts';
import { RESERVED_PREFIX } from '../model/tap.ts';
import { MAX_NAME_LENGTH } from '../port/inventory.ts';
import type {
  BulkAction,
  BulkOutcome,
  MessageTally,
  PreparedBulk,
  QueuedMessage,
  QueueHandle,
} from '../port/queues.ts';
import type { Plan } from '../port/steps.ts';
import { nodesToAsk, quoted } from './listing/nodes.ts';
import { type QueueParts, writerTo } from './parts.ts';
import { type SelectionInput, selectionFrom } from './selection.ts';

export interface QueueInput {
  broker: string;
  queue: string;
  vhost?: Maybe<string>;
  node?: Maybe<string>;
  acceptHazards?: Maybe<readonly HazardCode[]>;
}

export type BulkInput = QueueInput & SelectionInput;
export type BulkResult = BulkOutcome & { node: string; tally: MessageTally; hazards: Hazard[] };

export interface BrowsedPage {
  node: string;
  messages: (QueuedMessage & { broker: string; node: string; queue: string; cursor: string })[];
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

function checkQueueName(field: string, name: string): void {
  checkText(field, name);
  if (!name || name.length > MAX_NAME_LENGTH) throw invalid(field, `must have 1 to ${MAX_NAME_LENGTH} characters`);
  // A tap's buffer holds its copies unmasked, and taking any would be a loss.
  if (name.startsWith(RESERVED_PREFIX)) throw invalid(field, "is Tapline's own. Read the tap's messages instead");
}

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

  async #open(input: QueueInput, field = 'queue'): Promise<{ node: string; handle: QueueHandle }> {
    const [scope, name] = [this.#scope, input.queue];
    const broker = this.#parts.fleet.within(scope).require(input.broker);
    const facet = broker.queues;
    if (!facet) throw new Failure('UNSUPPORTED', "Tapline cannot reach this broker's queues.", { field: 'broker' });
    checkQueueName(field, name);
    const vhost = facet.vhostOf(input.vhost ?? null);
    const what = `any queue named ${quoted([name])}`;
    scope.require({ broker: broker.name, vhost, names: vhost === null ? [] : [name] }, what);

    const { nodes, isAll } = await nodesToAsk(this.#parts.fleet, broker, input.node);
    const opened = await Promise.all(
      nodes.map(async (node) => ({ node, handle: await facet.open(node, vhost, name) })),
    );
    const found = opened.flatMap(({ node, handle }) => (handle ? { node, handle } : []));
    for (const { handle } of found) scope.require({ broker: broker.name, vhost, names: [handle.placeName] }, what);
    const [first, second] = found;
    // A queue outside the grant and one that does not exist get the same answer.
    if (!first && !scope.hasEveryName && vhost === null) throw scope.refusal(what);
    if (second || !isAll) {
      const others = isAll ? '' : ' A node that cannot be read may have one too.';
      const where = first ? `is on node ${quoted(found.map(({ node }) => node))}` : 'is on no node that answers';
      const message = `Queue ${quoted([name])} ${where}, and each node has its own messages.${others} Pass \`node\`.`;
      throw new Failure(isAll ? 'INVALID_INPUT' : 'BROKER_UNREACHABLE', message, { field: 'node' });
    }
    if (first) return first;
    throw new Failure('NOT_FOUND', `Node ${quoted(nodes)} has no queue ${quoted([name])}.`, { field });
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
