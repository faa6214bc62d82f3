import rhea, { type AmqpError } from 'rhea';
import { originOf } from '../../../message/origin.ts';
import { Failure } from '../../../model/failure.ts';
import type { Header } from '../../../model/message.ts';
import { Alarm } from '../../../model/waiting.ts';
import type { QueuedMessage } from '../../../port/queues.ts';
import { decodeCopy } from '../copy/copy.ts';
import { find } from '../copy/origin.ts';
import { attach, type Link } from '../drain/link.ts';
import type { RawCopy } from '../drain/transfers.ts';
import type { QueueItem } from '../inventory/model.ts';
import type { ArtemisNode } from '../node.ts';
import { addressPart } from '../places.ts';

/** A message as it came over AMQP. */
export interface Delivered {
  message: QueuedMessage;
  raw: RawCopy;
  isConverted: boolean;
  /** Where it failed, as annotations, whichever way the broker marked it. */
  markers: Header[];
}

/** Room for all but the body. */
const HEAD_BYTES = 2 ** 20;
const MARKER = { native: /^x-opt-(?:ORIG-|ACTUAL-EXPIRY$)/, converted: /^_AMQ_(?:ORIG_|ACTUAL_EXPIRY$)/ };

export const fullName = ({ address, name }: QueueItem): string => `${address}::${name}`;

/** The broker would read these as parameters, or split the name elsewhere, and so reach another queue. */
export const isAttachable = ({ address, name }: QueueItem): boolean =>
  ![address, name].some((each) => /\?|::|^:|:$/.test(each));

export function deliveredFrom(raw: RawCopy, isConverted: boolean, maxBodyBytes: number): Delivered {
  const options = { totalSize: raw.totalSize, maxBodyBytes, tapPrefix: '', isConverted };
  const {
    message: { envelope, body },
    head,
  } = decodeCopy(raw.bytes, options);
  const markers = isConverted
    ? (head?.applicationProperties ?? [])
        .filter(({ name }) => MARKER.converted.test(name))
        .map((each) => ({ ...each, name: each.name.replace('_AMQ', 'x-opt').replaceAll('_', '-') }))
    : (head?.annotations ?? []).filter(({ name }) => MARKER.native.test(name));
  const marker = (name: string): string | null => find(markers, `x-opt-${name}`)?.value ?? null;
  const [address, queue, expiry] = [marker('ORIG-ADDRESS'), marker('ORIG-QUEUE'), marker('ACTUAL-EXPIRY')];
  const at = new Date(Number(expiry)).getTime() || null;
  const marked =
    address === null && queue === null
      ? null
      : { address: address && addressPart(address), queue, reason: expiry && 'expired', at };
  const message: QueuedMessage = {
    envelope,
    body,
    id: null,
    mark: isConverted ? null : `${marker('ORIG-MESSAGE-ID')} ${queue}`,
    glimpse: null,
    origin: originOf(envelope, marked),
    redelivered: Number(head?.header[4]?.value ?? 0) > 0,
    expiresAt: new Date(Number(head?.properties[8]?.value)).getTime() || null,
  };
  return { message, raw, isConverted, markers };
}

/**
 * The messages of a queue that match a selector, over AMQP. The broker dead-letters a CORE message that it fails to
 * convert, even for a browser. So the selector must let through only those that are known to convert.
 */
export class Receiver {
  readonly #link: Link;
  readonly #inbox: RawCopy[];
  readonly #alarm: Alarm;
  #end: Failure | null = null;
  /** Granted, and not yet given to the caller. */
  #asked = 0;

  private constructor(link: Link, inbox: RawCopy[], alarm: Alarm) {
    this.#link = link;
    this.#inbox = inbox;
    this.#alarm = alarm;
    void link.ended.then((failure) => {
      this.#end = failure;
      alarm.ring();
    });
  }

  static async open(
    node: ArtemisNode,
    queue: QueueItem,
    { selector, right, maxBodyBytes }: { selector: string; right: 'BROWSE' | 'CONSUME'; maxBodyBytes: number },
  ): Promise<Receiver> {
    const source = {
      address: fullName(queue),
      // As a topic, a multicast queue would refuse the selector.
      capabilities: ['queue'],
      filter: rhea.filter.selector(selector),
      ...(right === 'BROWSE' && { distribution_mode: 'copy' as const }),
    };
    const refusal = (error: AmqpError | undefined): Failure => {
      const it = `queue ${JSON.stringify(queue.name)}`;
      return error?.condition === 'amqp:unauthorized-access'
        ? new Failure('BROKER_UNAUTHORIZED', `Tapline's broker user may not read ${it}. Grant it ${right} there.`)
        : new Failure(
            'BROKER_UNREACHABLE',
            `The broker closed the link to ${it} (${error?.condition ?? 'no reason'}).`,
          );
    };
    const [inbox, alarm] = [[] as RawCopy[], new Alarm()];
    const onCopy = (copy: RawCopy): void => {
      inbox.push(copy);
      alarm.ring();
    };
    return new Receiver(await attach(node.amqp, source, maxBodyBytes + HEAD_BYTES, onCopy, refusal), inbox, alarm);
  }

  /** Lets the broker send until this many are on their way. */
  ask(count: number): void {
    if (count > this.#asked) this.#link.grant(count - this.#asked);
    this.#asked = Math.max(count, this.#asked);
  }

  /** Fewer than `count` once none has come for `quietMs`. The broker has no sure way to say that there are no more. */
  async take(count: number, quietMs: number): Promise<RawCopy[]> {
    this.ask(count);
    for (let had = -1, endAt = 0; this.#inbox.length < count; ) {
      if (this.#end) throw this.#end;
      if (this.#inbox.length > had) [had, endAt] = [this.#inbox.length, performance.now() + quietMs];
      else if (performance.now() >= endAt) break;
      await this.#alarm.wait(endAt - performance.now());
      // A timer can fire before what has arrived during a long turn is read.
      await new Promise(setImmediate);
    }
    const taken = this.#inbox.splice(0, count);
    this.#asked -= taken.length;
    return taken;
  }

  /** The deliveries come in the order of their arrival. */
  settle(copies: readonly RawCopy[], outcome: 'accept' | 'passOver'): void {
    if (this.#end) throw this.#end;
    let first: number | undefined;
    for (const [index, { id }] of copies.entries()) {
      first ??= id;
      if (copies[index + 1]?.id === id + 1) continue;
      this.#link.settle(first, id, outcome);
      first = undefined;
    }
  }

  /** The broker takes back what is not settled, and counts no delivery for it. Rejects if the link had broken. */
  async close(): Promise<void> {
    const end = this.#end;
    await this.#link.close();
    if (end) throw end;
  }
}
