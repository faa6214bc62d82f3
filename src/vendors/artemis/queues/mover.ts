import { Failure } from '../../../model/failure.ts';
import { UNPLANNED } from '../../../port/bulk.ts';
import type { Transfer, TransferOutcome } from '../../../port/queues.ts';
import { InDoubt } from '../../../port/sending.ts';
import type { QueueItem } from '../inventory/model.ts';
import type { JolokiaRequest } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { Copier, type Copy } from './copier.ts';
import type { Delivered } from './receiver.ts';
import type { ListedMessage } from './shown.ts';
import type { Target } from './targets.ts';

/** In one request. The broker commits each by itself. */
export const IDS_PER_WRITE = 50;

const NOT_WHOLE = 'it cannot be read whole, and only a copy of it could be mended or could go to this target safely';
const NOT_REACHED = 'the broker did not find it by its id: a consumer had it, or it is paged';

export interface ListedTransfer {
  listed: Pick<ListedMessage, 'id' | 'listing'>;
  whole: Delivered | undefined;
  transfer: Transfer;
}

/**
 * A retry is a move too. The broker's own `retryMessage` routes by the address, which repeats the message to its other
 * subscriptions and diverts; it also walks the whole queue for each id, and answers `true` when it skips one.
 */
export function callFor(mbean: string, id: string, to: string | null): JolokiaRequest {
  return to === null
    ? { type: 'exec', mbean, operation: 'removeMessage(long)', arguments: [id] }
    : { type: 'exec', mbean, operation: 'moveMessage(long,java.lang.String)', arguments: [id, to] };
}

/** Gets messages out of one queue. The broker's own move is exact and atomic, so it is used wherever it is safe. */
export class Mover {
  readonly #node: ArtemisNode;
  readonly #queue: QueueItem;
  readonly #targets: Map<string | null, { target: Target; copier: Copier }>;

  constructor(node: ArtemisNode, queue: QueueItem, targets: readonly Target[]) {
    this.#node = node;
    this.#queue = queue;
    this.#targets = new Map(
      targets.map((target) => [target.queue.name, { target, copier: new Copier(node, queue, target) }]),
    );
  }

  /** Whether the broker's own move would lose the message, its origin or its mending. */
  wantsCopy({ listed, transfer }: Omit<ListedTransfer, 'whole'>): boolean {
    const { target } = this.#targets.get(transfer.to) ?? {};
    const isParked = !transfer.isRetry && listed.listing.originalQueue !== null;
    return Boolean(target?.copyAddress) && (isParked || transfer.mending !== null || !target?.takesMoves);
  }

  /** Null for each whose original may now be removed. */
  async copy(copies: readonly Copy[]): Promise<TransferOutcome[]> {
    const outcomes = new Map<Copy, TransferOutcome>(copies.map((each) => [each, each.transfer.to && UNPLANNED]));
    for (const [name, { copier }] of this.#targets) {
      const some = copies.filter(({ transfer }) => transfer.to === name);
      const intact = some.filter(({ whole }) => whole.message.envelope.damage === undefined);
      const sent = intact.length > 0 ? await copier.send(intact) : [];
      for (const each of some) outcomes.set(each, NOT_WHOLE);
      for (const [index, each] of intact.entries()) outcomes.set(each, sent[index] ?? null);
    }
    return [...outcomes.values()];
  }

  /** In order, up to the first failure. Those after it get the same one, untried. */
  async byId(all: readonly ListedTransfer[]): Promise<TransferOutcome[]> {
    const outcomes: TransferOutcome[] = [];
    for (let start = 0; start < all.length; start += IDS_PER_WRITE) {
      const some = all.slice(start, start + IDS_PER_WRITE);
      const failure = outcomes.find((outcome) => outcome instanceof Failure);
      outcomes.push(
        ...(failure ? some.map(() => new Failure(failure.code, failure.message)) : await this.#write(some)),
      );
    }
    return outcomes;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#targets.values()].map(({ copier }) => copier.close()));
  }

  async #write(some: readonly ListedTransfer[]): Promise<TransferOutcome[]> {
    const copies = some.filter(
      (each): each is ListedTransfer & Copy =>
        this.wantsCopy(each) && each.whole !== undefined && each.whole.message.envelope.damage === undefined,
    );
    const copied = new Map<ListedTransfer, TransferOutcome>(
      (await this.copy(copies)).map((outcome, at) => [copies[at] as ListedTransfer, outcome]),
    );
    const obstacleTo = ({ transfer: { to, mending } }: ListedTransfer): string | null => {
      const { target } = this.#targets.get(to) ?? {};
      return to === null || (target?.takesMoves && !mending) ? null : target ? NOT_WHOLE : UNPLANNED;
    };
    const outcomes = new Map(
      some.map((each) => [each, copied.has(each) ? (copied.get(each) ?? null) : obstacleTo(each)]),
    );
    const ready = some.filter((each) => outcomes.get(each) === null);
    const calls = (mbean: string): JolokiaRequest[] =>
      ready.map((each) => callFor(mbean, each.listed.id, copied.has(each) ? null : each.transfer.to));
    const answers = ready.length > 0 ? await this.#node.writeEach((mbeans) => calls(mbeans.queue(this.#queue))) : [];
    for (const [index, each] of ready.entries()) {
      try {
        if (answers[index]?.value<boolean>()) continue;
        const message = `A message was copied, but ${NOT_REACHED}.`;
        outcomes.set(each, copied.has(each) ? new InDoubt({ code: 'CONFLICT', message }) : NOT_REACHED);
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        const isStranded = answers[index]?.reply.status === 500 && each.transfer.to !== null && !copied.has(each);
        const doubt = ` It may hold ${each.listed.id} in neither queue until it restarts, and lose it if it is not durable.`;
        const failure = new Failure(error.code, error.message + (isStranded ? doubt : ''));
        outcomes.set(each, copied.has(each) ? new InDoubt(failure) : failure);
      }
    }
    return [...outcomes.values()];
  }
}
