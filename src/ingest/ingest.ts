import type { AuditTrail } from '../access/audit.ts';
import { RECONCILER, writeToBroker } from '../access/broker-writes.ts';
import { Failure } from '../model/failure.ts';
import type { Gap, LogEntry } from '../model/log.ts';
import type { Logger } from '../model/logger.ts';
import { aborted, type Part } from '../model/part.ts';
import { givenUp } from '../model/peers.ts';
import type { Tap } from '../model/resource.ts';
import type { MaskMatches } from '../model/tap.ts';
import { pause } from '../model/waiting.ts';
import type { Fleet } from '../port/fleet.ts';
import type { Membership } from '../store/gateways/membership.ts';
import type { LogWriter } from '../store/log/writer.ts';
import { Consumer } from './consumer.ts';
import { TapWriter } from './tap-writer.ts';

/** How long one reconcile pass waits for a removed tap's buffer to empty. */
const FINISH_MS = 5000;
/** A buffer that gives nothing for this long holds only what cannot be read now, such as scheduled copies. */
const STALL_MS = 1500;

export interface IngestParts {
  fleet: Fleet;
  writer: LogWriter;
  maxBodyBytes: number;
  logger: Logger;
  audit: AuditTrail;
  peers: Pick<Membership, 'confirm'>;
  /** The id under which this gateway has the tap's lease, if it has. */
  holderOf(tapId: string): string | undefined;
  /** The entries that were just committed, in order. They are shared, so nobody may change them. None after a fork. */
  onAppend(tapId: string, entries?: readonly LogEntry[]): void;
  /** Capture from this broker has stopped working, or works again. */
  onChange(broker: string): void;
}

interface TapCapture {
  writer: TapWriter;
  consumers: Map<string, Consumer>;
}

/** Runs a consumer for each tap and node that the reconciler has put in place. */
export class Ingest implements Part {
  readonly #parts: IngestParts;
  readonly #stop = new AbortController();
  readonly #taps = new Map<string, TapCapture>();
  readonly #starting = new Set<Consumer>();

  constructor(parts: IngestParts) {
    this.#parts = parts;
  }

  /** This gateway's consumers, with their nodes' names. */
  consumers(): [string, Consumer][] {
    return [...this.#taps.values()].flatMap(({ consumers }) => [...consumers]);
  }

  maskMatches(tapId: string): MaskMatches[] {
    return [...(this.#taps.get(tapId)?.consumers.values() ?? [])].map((consumer) => consumer.maskMatches);
  }

  /** Tells running consumers of a new spec before the broker gets it. */
  expect(tap: Tap): void {
    for (const consumer of this.#taps.get(tap.id)?.consumers.values() ?? []) consumer.tap = tap;
  }

  /** Captures from the node. Resolves with what keeps that from working, or null. */
  async follow(tap: Tap, node: string, mayHaveMissed: boolean): Promise<string | null> {
    const isNew = !this.#taps.get(tap.id)?.consumers.has(node);
    const consumer = this.#consumer(tap, node);
    consumer.isRetiring = false;
    // The caller records how a start went, so that needs no pass over every tap.
    if (isNew) this.#starting.add(consumer);
    if (isNew || mayHaveMissed) await consumer.readBuffer();
    this.#starting.delete(consumer);
    return consumer.problem;
  }

  /** Accounts for the time up to now, before the tap is taken apart. */
  async retire(tap: Tap, node: string): Promise<void> {
    const consumer = this.#consumer(tap, node);
    if (!consumer.isRetiring) await consumer.readBuffer();
    consumer.isRetiring = true;
  }

  /**
   * Empties a buffer that is no longer fed; what cannot be read becomes a gap.
   * Resolves with why the buffer has to stay for now, or null.
   */
  async finish(tap: Tap, node: string, hasMessages: boolean): Promise<string | null> {
    const consumer = this.#consumer(tap, node);
    const { writer } = this.#captureOf(tap);
    const deadline = Date.now() + FINISH_MS;
    let progress = { stored: consumer.stored, at: Date.now() };
    let buffer = await consumer.readBuffer();
    while (buffer && (buffer.isInDoubt || (buffer.held > 0 && Date.now() - progress.at < STALL_MS))) {
      if (Date.now() > deadline) return 'Its buffer is being emptied.';
      await pause(50);
      buffer = await consumer.readBuffer();
      if (consumer.stored > progress.stored) progress = { stored: consumer.stored, at: Date.now() };
    }
    if (!buffer && hasMessages) {
      const cause = consumer.problem ?? 'The broker or the store is slow.';
      return `Nothing more is copied, but its buffer holds copies that cannot be read now. ${cause} To give them up, remove the tap with deleteMessages.`;
    }
    // A stop of the gateway is no reason to give the buffer up.
    this.#stop.signal.throwIfAborted();
    await consumer.stop();
    try {
      if (buffer?.held !== 0) {
        const gap: Gap = {
          reason: 'TAP_ABSENT',
          missed: buffer?.held ?? null,
          accuracy: buffer ? 'AT_MOST' : 'UNKNOWN',
          from: consumer.buffer?.completeThrough ?? tap.createdAt.getTime(),
          to: Date.now(),
          detail: buffer
            ? 'The tap was removed while its buffer held copies that could not be read yet, such as scheduled ones.'
            : 'The tap was removed while its buffer was missing or could not be read.',
        };
        await writer.append({ node, gaps: [gap], messages: [] });
      }
    } finally {
      await this.unfollow(tap, node);
    }
    return null;
  }

  async unfollow({ id }: Tap, node: string): Promise<void> {
    const consumers = this.#taps.get(id)?.consumers;
    await consumers?.get(node)?.stop();
    consumers?.delete(node);
    if (consumers?.size === 0) this.#taps.delete(id);
  }

  /** Ends the tap's capture on this gateway. A commit under way is still acknowledged. */
  async drop(tapId: string): Promise<void> {
    const consumers = [...(this.#taps.get(tapId)?.consumers.values() ?? [])];
    await Promise.all(consumers.map((consumer) => consumer.stop()));
    this.#taps.delete(tapId);
  }

  /** Abort the signal no later than the brokers' clients close, or `finish` would take a buffer for unreadable. */
  async run(signal: AbortSignal): Promise<void> {
    await aborted(signal);
    this.#stop.abort();
    await Promise.all(this.consumers().map(([, consumer]) => consumer.stop()));
  }

  #captureOf({ id }: Tap): TapCapture {
    const { writer, holderOf, onAppend } = this.#parts;
    const holder = holderOf(id);
    if (!holder) throw givenUp();
    const capture = this.#taps.get(id) ?? {
      writer: new TapWriter(id, holder, writer, (entries) => onAppend(id, entries)),
      consumers: new Map(),
    };
    this.#taps.set(id, capture);
    return capture;
  }

  #consumer(tap: Tap, node: string): Consumer {
    const { fleet, logger, audit, peers, onChange } = this.#parts;
    const { signal } = this.#stop;
    signal.throwIfAborted();
    const facet = fleet.require(tap.broker).taps;
    if (!facet) throw new Failure('UNSUPPORTED', `Broker ${tap.broker} cannot be tapped.`);
    const capture = this.#captureOf(tap);
    const { broker } = tap;
    const target = {
      broker,
      node,
      actor: RECONCILER,
      audit,
      signal,
      fence: () => peers.confirm(capture.writer.holder),
    };
    const consumer: Consumer =
      capture.consumers.get(node) ??
      new Consumer(tap, node, {
        facet,
        writer: capture.writer,
        maxBodyBytes: this.#parts.maxBodyBytes,
        write: (step, work) => writeToBroker({ ...target, logger: logger.child({ broker }) }, step, work),
        logger: logger.child({ tap: tap.name, node }),
        onChange: () => this.#starting.has(consumer) || onChange(broker),
      });
    capture.consumers.set(node, consumer);
    consumer.tap = tap;
    return consumer;
  }
}
