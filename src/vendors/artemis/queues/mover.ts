import { Failure } from '../../../model/failure.ts';
import { UNPLANNED } from '../../../port/bulk.ts';
import type { Transfer, TransferOutcome } from '../../../port/queues.ts';
import { InDoubt } from '../../../port/sending.ts';
import type { QueueItem } from '../inventory/model.ts';
import type { ArtemisNode } from '../node.ts';
import type { Chosen } from './choose.ts';
import { Copier, type Copy } from './copier.ts';
import type { Delivered } from './receiver.ts';
import { takeAll } from './take.ts';
import { getsCopy, type Target } from './targets.ts';

const NOT_WHOLE = 'it cannot be read whole, and only a copy of it could be mended or could go to this target safely';
const NOT_REACHED = 'the broker did not find it by its id: a consumer had it, or it is paged';

export interface ListedTransfer {
  listed: Chosen;
  whole: Delivered | undefined;
  transfer: Transfer;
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

  wantsCopy({ listed, transfer }: Omit<ListedTransfer, 'whole'>): boolean {
    const { target } = this.#targets.get(transfer.to) ?? {};
    const isParked = !transfer.isRetry && listed.origin !== null;
    return target !== undefined && getsCopy(target, isParked, transfer.mending !== null);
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

  async close(): Promise<void> {
    await Promise.all([...this.#targets.values()].map(({ copier }) => copier.close()));
  }

  async byId(some: readonly ListedTransfer[]): Promise<TransferOutcome[]> {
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
    // The original of a copy is only deleted.
    const wayOf = (each: ListedTransfer): string | null => (copied.has(each) ? null : each.transfer.to);
    for (const to of new Set(ready.map(wayOf))) {
      const group = ready.filter((each) => wayOf(each) === to);
      const taken = await takeAll(
        this.#node,
        this.#queue,
        group.map(({ listed }) => listed),
        to,
      );
      for (const [index, each] of group.entries()) {
        const result = taken[index];
        if (result === true) continue;
        const failure = result || new Failure('CONFLICT', `A message was copied, but ${NOT_REACHED}.`);
        outcomes.set(each, copied.has(each) ? new InDoubt(failure) : result || NOT_REACHED);
      }
    }
    return [...outcomes.values()];
  }
}
