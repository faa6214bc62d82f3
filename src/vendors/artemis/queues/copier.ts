import { Failure } from '../../../model/failure.ts';
import type { Header } from '../../../model/message.ts';
import { randomId } from '../../../model/random-id.ts';
import { pause } from '../../../model/waiting.ts';
import type { Transfer } from '../../../port/queues.ts';
import { InDoubt } from '../../../port/sending.ts';
import type { QueueItem } from '../inventory/model.ts';
import { exec, read } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { type ArtemisSender, openSender } from '../sending/sender.ts';
import type { Delivered } from './receiver.ts';
import { encodeCopy } from './resend.ts';
import type { Target } from './targets.ts';

export interface Copy {
  whole: Delivered;
  transfer: Transfer;
}

type Outcomes = (Failure | null)[];

/** How long a copy stays scheduled, where it can be seen, before consumers get it. */
const PROOF_DELAY_MS = 2000;
const [COUNT_TRIES, COUNT_PAUSE_MS] = [200, 25];

const annotation = (name: string, value: string): Header => ({ name, type: 'STRING', value });

/** A counter moves a moment after what it counts. */
export async function reaches(wanted: number, count: () => Promise<number>): Promise<boolean> {
  for (let tries = 0; tries < COUNT_TRIES; tries++, await pause(COUNT_PAUSE_MS))
    if ((await count()) >= wanted) return true;
  return false;
}

/** Sends copies of a queue's messages to one target. The broker also accepts what it drops, so each send is read back. */
export class Copier {
  readonly #node: ArtemisNode;
  readonly #source: QueueItem;
  readonly #target: Target;
  #sender: Promise<ArtemisSender> | undefined;

  constructor(node: ArtemisNode, source: QueueItem, target: Target) {
    this.#node = node;
    this.#source = source;
    this.#target = target;
  }

  /** Null for each copy that the target is known to have taken. */
  send(copies: readonly Copy[]): Promise<Outcomes> {
    return this.#target.mayDrop ? this.#sendScheduled(copies) : this.#sendCounted(copies);
  }

  async close(): Promise<void> {
    await (await this.#sender?.catch(() => null))?.close();
  }

  async #send(copies: readonly Copy[], more: (index: number) => Header[]): Promise<Outcomes> {
    const { queue, copyAddress } = this.#target;
    const here = [
      annotation('x-opt-ORIG-ADDRESS', this.#source.address),
      annotation('x-opt-ORIG-QUEUE', this.#source.name),
    ];
    const encoded = copies.map(({ whole, transfer }, index) => {
      const origin = transfer.isRetry ? [] : whole.message.origin ? whole.markers : here;
      return encodeCopy(whole, queue, transfer, [...origin, ...more(index)]);
    });
    this.#sender ??= openSender(this.#node.amqp, copyAddress as string, queue.routingType);
    return (await this.#sender).sendEncoded(encoded);
  }

  /** It shows a queue that was deleted or disabled since the plan. */
  async #sendCounted(copies: readonly Copy[]): Promise<Outcomes> {
    const { queue } = this.#target;
    const added = async (): Promise<number> => {
      const { answers } = await this.#node.query((mbeans) => ({
        all: read(mbeans.queue(queue), ['MessagesAdded', 'Enabled']),
      }));
      const counters = answers.all.optional<{ MessagesAdded: number; Enabled: boolean }>();
      return counters?.Enabled ? counters.MessagesAdded : Number.NaN;
    };
    const message = `Queue ${JSON.stringify(queue.name)} was deleted or disabled, or did not take all that the broker accepted.`;
    const before = await added();
    if (Number.isNaN(before)) return copies.map(() => new Failure('REFUSED', message));
    const outcomes = await this.#send(copies, () => []);
    const wanted = before + outcomes.filter((outcome) => outcome === null).length;
    if (await reaches(wanted, added)) return outcomes;
    return outcomes.map((outcome) => outcome ?? new InDoubt({ code: 'REFUSED', message }));
  }

  /** No counter tells whose message was dropped, and a consumer can take a copy before it is seen. */
  async #sendScheduled(copies: readonly Copy[]): Promise<Outcomes> {
    const [{ queue, fullness }, dueAt] = [this.#target, performance.now() + PROOF_DELAY_MS];
    // Management may cut a text, but neither a name nor a number.
    const name = `x-opt-tapline-${randomId(12)}`;
    const delay: Header = { name: 'x-opt-delivery-delay', type: 'LONG', value: String(PROOF_DELAY_MS) };
    const outcomes = await this.#send(copies, (index) => [delay, { name, type: 'INT', value: String(index) }]);
    const { answers } = await this.#node.query((mbeans) => ({
      list: exec(mbeans.queue(queue), 'listScheduledMessages'),
    }));
    const seen = new Set(answers.list.value<Record<string, unknown>[]>().map((each) => String(each[name])));
    const message = `Queue ${JSON.stringify(queue.name)} did not take a copy: its address is full, or its filter does not match.`;
    // One that has come due, or was written to a page, is not in the list either.
    const isSure = performance.now() < dueAt && fullness.policy !== 'PAGE';
    const missing = isSure ? new Failure('REFUSED', message) : new InDoubt({ code: 'REFUSED', message });
    return outcomes.map((outcome, index) => outcome ?? (seen.has(String(index)) ? null : missing));
  }
}
