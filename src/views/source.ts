import { LRUCache } from 'lru-cache';
import { Decoded } from '../message/decode/decoded.ts';
import { sharedView } from '../message/decode/shared.ts';
import { Failure } from '../model/failure.ts';
import { isGap, type LoggedMessage, type Position } from '../model/log.ts';
import type { Logger } from '../model/logger.ts';
import { remember } from '../model/memo.ts';
import type { Tap } from '../model/resource.ts';
import { mapInTurns } from '../model/turns.ts';
import { encodeCursor } from '../store/log/cursor.ts';
import { KEY_BLOCK } from '../store/log/key-index.ts';
import type { Store } from '../store/store.ts';
import type { Feed } from '../stream/feed.ts';
import type { History } from '../stream/history/history.ts';
import { Cursors } from './cursors.ts';
import { Dispatcher } from './dispatcher.ts';
import type { View } from './view.ts';

export interface SourceParts {
  store: Pick<Store, 'resources' | 'reader' | 'keys' | 'cursorKey'>;
  feed: Feed;
  history: History;
  logger: Logger;
}

const READ_BYTES = 4 * 2 ** 20;
const WARN_EVERY_MS = 60_000;

/** A view at work: what all its callers share. */
export class Source {
  readonly view: View;
  readonly parts: SourceParts;
  /** How many messages it has found that do not fit. */
  misfits = 0;
  readonly cursorsOn: (tap: Tap) => Cursors;
  /** Why it takes no more callers. */
  retirement: Failure | null = null;
  readonly #dispatchers = new Map<string, Dispatcher>();
  readonly #counted = new LRUCache<string, true>({ max: 10_000 });
  #warnAt = 0;

  constructor(view: View, parts: SourceParts) {
    this.view = view;
    this.parts = parts;
    this.cursorsOn = remember((tap: Tap) => new Cursors(parts.store.cursorKey, view.name, tap), new WeakMap());
  }

  tap(): Promise<Tap | null> {
    return this.parts.store.resources.tap(this.view.settings.tap);
  }

  /** Join it at once: it ends with its last subscriber. */
  dispatcherOn(tap: Tap, head: Position): Dispatcher {
    if (this.retirement) throw this.retirement;
    const running = this.#dispatchers.get(tap.id);
    if (running && !running.ending) return running;
    const started = new Dispatcher(this.parts.feed, tap, head, (message, now) =>
      this.#keysOf(message, now, sharedView),
    );
    this.#dispatchers.set(tap.id, started);
    return started;
  }

  /** Ends its streams, which may show what the new configuration hides. */
  retire(): void {
    const message = `The view ${this.view.name} has changed. Subscribe again, after your last cursor.`;
    this.retirement = new Failure('FORBIDDEN', message);
    for (const dispatcher of this.#dispatchers.values()) dispatcher.end({ error: this.retirement });
  }

  /** For the operator. A message that many read counts once. */
  noteMisfit(tap: Tap, { position }: LoggedMessage, problem: string): void {
    const cursor = encodeCursor(tap, position);
    if (this.#counted.has(cursor)) return;
    this.#counted.set(cursor, true);
    this.misfits++;
    if (performance.now() < this.#warnAt) return;
    this.#warnAt = performance.now() + WARN_EVERY_MS;
    this.parts.logger.warn({ view: this.view.name, tap: tap.name, cursor, problem }, 'a message does not fit its view');
  }

  /** Adds the next block to the index of keys. False if none is complete. */
  async index(): Promise<boolean> {
    const { reader, keys } = this.parts.store;
    const tap = this.view.settings.where ? await this.tap() : null;
    const [rule, state] = [tap && this.view.ruleOn(tap.spec), tap && (await reader.state(tap.id))];
    if (!tap || !rule || !state) return false;
    let after = Math.max(await keys.indexedThrough(state.key, rule), state.trimmed.sequence);
    const through = (Math.floor(after / KEY_BLOCK) + 1) * KEY_BLOCK;
    if (through > state.head.sequence) return false;
    const found = new Map<number, readonly string[]>();
    while (after < through) {
      const entries = await reader.after(state.key, after, { entries: through - after, bytes: READ_BYTES });
      // Retention has overtaken it.
      if (entries.length === 0) return false;
      await mapInTurns(entries, (entry) => {
        after = entry.position.sequence;
        if (!isGap(entry))
          found.set(
            after,
            this.#keysOf(entry, tap, (...given) => new Decoded(...given)),
          );
      });
    }
    await keys.add(state.key, rule, through, found);
    return true;
  }

  #keysOf(message: LoggedMessage, tap: Tap, view: typeof sharedView): readonly string[] {
    let decoded: Decoded | undefined;
    const keys = this.view.keysOfMessage(message, tap.spec, () => (decoded ??= view(message, tap.spec.decode)));
    if (decoded && decoded.json === undefined) this.noteMisfit(tap, message, 'its body cannot be decoded');
    return keys;
  }
}
