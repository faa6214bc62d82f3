import pLimit from 'p-limit';
import type { LogEntry } from '../model/log.ts';
import type { Resume } from '../port/drain.ts';
import type { Claim, NewEntries } from '../store/log/append.ts';
import type { LogWriter } from '../store/log/writer.ts';

/** A tap's one writer: its nodes append one at a time, under one claim on the log. */
export class TapWriter {
  /** The id under which this gateway has the tap's lease. */
  readonly holder: string;
  readonly #tapId: string;
  readonly #writer: LogWriter;
  readonly #onAppend: (entries: LogEntry[]) => void;
  readonly #serially = pLimit(1);
  #claim: Claim | null = null;

  constructor(tapId: string, holder: string, writer: LogWriter, onAppend: (entries: LogEntry[]) => void) {
    this.#tapId = tapId;
    this.holder = holder;
    this.#writer = writer;
    this.#onAppend = onAppend;
  }

  requireRoom(): void {
    this.#writer.requireRoom();
  }

  /** Claims anew each time, which also voids a commit of our own whose outcome we never heard. */
  resume(): Promise<Resume> {
    return this.#serially(async () => {
      const claim = await this.#writer.claim(this.#tapId, this.holder);
      this.#claim = claim;
      const checkpoints = await this.#writer.checkpoints(claim);
      return { checkpoints, storedIds: (scope) => this.#writer.storedIds(claim, scope) };
    });
  }

  append(batch: NewEntries): Promise<void> {
    return this.#serially(async () => {
      this.#claim ??= await this.#writer.claim(this.#tapId, this.holder);
      const entries = await this.#writer.append(this.#claim, batch);
      if (entries.length > 0) this.#onAppend(entries);
    });
  }
}
