// What a caller is given. None of it counts, or dates, the messages of others.
import type { Decoded } from '../message/decode/decoded.ts';
import { sharedView } from '../message/decode/shared.ts';
import { Failure } from '../model/failure.ts';
import { type GapReason, isGap, type LogEntry, type LoggedGap, type LoggedMessage } from '../model/log.ts';
import type { Tap } from '../model/resource.ts';
import type { Cursors } from './cursors.ts';
import { Misfit } from './payload/fit.ts';
import type { Source } from './source.ts';

export interface ViewGap {
  cursor: string;
  reason: GapReason;
  from: number;
  to: number;
}

export class ViewMessage {
  readonly source: Source;
  readonly message: LoggedMessage;
  readonly #tap: Tap;
  #cursor: string | undefined;

  constructor(source: Source, tap: Tap, message: LoggedMessage) {
    this.source = source;
    this.message = message;
    this.#tap = tap;
  }

  get cursor(): string {
    this.#cursor ??= this.source.cursorsOn(this.#tap).ofMessage(this.message.position);
    return this.#cursor;
  }

  get id(): string {
    return `${this.source.view.name}.${this.cursor}`;
  }

  get decoded(): Decoded {
    return sharedView(this.message, this.#tap.spec.decode);
  }

  payload(): object {
    const { view } = this.source;
    const payload = view.payloadOf(this.decoded);
    if (!(payload instanceof Misfit)) return payload;
    this.source.noteMisfit(this.#tap, this.message, String(payload));
    throw new Failure('INVALID_PAYLOAD', `The message does not fit ${view.type.name}: ${payload}.`);
  }
}

/** The view and the cursor that an id is made of. */
export function partsOfId(id: string): [view: string, cursor: string] {
  const dot = id.indexOf('.');
  return [id.slice(0, Math.max(dot, 0)), id.slice(dot + 1)];
}

export function gapOf({ position, reason, from, to }: LoggedGap, cursors: Cursors): ViewGap {
  // Retention's own time is that of somebody's message.
  return { cursor: cursors.salted(position), reason, from, to: reason === 'RETENTION' ? Date.now() : to };
}

export interface ViewBatch {
  previousCursor: string;
  cursor: string;
  gaps: ViewGap[];
  messages: ViewMessage[];
  /** Equal for two subscribers who get the same; null if that is not known. */
  key: string | null;
}

/** In a batch, gaps come before messages. */
export function runsOf(entries: readonly LogEntry[]): { gaps: LoggedGap[]; messages: LoggedMessage[] }[] {
  const runs: ReturnType<typeof runsOf> = [];
  for (const entry of entries) {
    const last = runs.at(-1);
    if (!last || (isGap(entry) && last.messages.length > 0)) runs.push({ gaps: [], messages: [] });
    if (isGap(entry)) runs.at(-1)?.gaps.push(entry);
    else runs.at(-1)?.messages.push(entry);
  }
  return runs;
}

/** Two batches that follow one another and hold the same. Null if it has only one entry. */
export function splitBatch({ previousCursor, cursor, gaps, messages }: ViewBatch): ViewBatch[] | null {
  const half = Math.floor((gaps.length + messages.length) / 2);
  const middle = (gaps[half - 1] ?? messages[half - 1 - gaps.length])?.cursor;
  if (!middle) return null;
  const cut = Math.max(0, half - gaps.length);
  return [
    { previousCursor, cursor: middle, gaps: gaps.slice(0, half), messages: messages.slice(0, cut), key: null },
    { previousCursor: middle, cursor, gaps: gaps.slice(half), messages: messages.slice(cut), key: null },
  ];
}
