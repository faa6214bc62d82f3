import pLimit from 'p-limit';
import type { Gap, LogEntry } from '../model/log.ts';
import type { Resume } from '../port/drain.ts';
import type { Claim, NewEntries } from '../store/log/append.ts';
import type { LogWriter } from '../store/log/writer.ts';

/** A tap's one writer: its nodes append one at a time, under one claim on the log. */
export class TapWriter {
  /** The id under which this gateway has the tap's lease. */
  readonly holder: string;
  readonly #tapId: string;
  readonly #writer: LogWriter;
  readonly #onAppend: (entries?: LogEntry[]) => void;
  readonly #serially = pLimit(1);
  #claim: Claim | null = null;
  /** The gap of a failover of the store, less what the broker's counters have shown of it since. */
  #loss: Gap | null = null;

  constructor(tapId: string, holder: string, writer: LogWriter, onAppend: (entries?: LogEntry[]) => void) {
    this.#tapId = tapId;
    this.holder = holder;
    this.#writer = writer;
    this.#onAppend = onAppend;
  }

  requireRoom(): void {
    this.#writer.requireRoom();
  }

  /** Claims anew each time, which also voids a commit of our own whose outcome we never heard. */
  resume(node: string, onLoss: (gap: Gap) => void): Promise<Resume> {
    return this.#serially(async () => {
      const claim = await this.#claimAnew(node);
      if (claim.fork?.loss) onLoss(claim.fork.loss);
      const checkpoints = await this.#writer.checkpoints(claim);
      return { checkpoints, storedIds: (scope) => this.#writer.storedIds(claim, scope) };
    });
  }

  /** Resolves with the gaps as they were stored. */
  append(batch: NewEntries): Promise<Gap[]> {
    return this.#serially(async () => {
      const claim = this.#claim ?? (await this.#claimAnew(batch.node));
      const gaps = batch.gaps.flatMap((gap) => this.#explained(gap));
      const entries = await this.#writer.append(claim, { ...batch, gaps });
      if (entries.length > 0) this.#onAppend(entries);
      return gaps;
    });
  }

  async #claimAnew(node: string): Promise<Claim> {
    const claim = await this.#writer.claim(this.#tapId, this.holder, this.#claim, node);
    this.#claim = claim;
    if (claim.fork) this.#onAppend();
    if (claim.fork?.loss) this.#loss = claim.fork.loss;
    return claim;
  }

  /** The checkpoint went back with the store. So by the broker's counters, somebody else took what the store lost. */
  #explained(gap: Gap): Gap[] {
    const loss = this.#loss;
    if (!loss || gap.from > loss.to || gap.missed === null || !['TAKEN', 'DROPPED'].includes(gap.reason)) return [gap];
    const left = (loss.missed ?? 0) - gap.missed;
    this.#loss = left > 0 ? { ...loss, missed: left } : null;
    if (left >= 0) return [];
    const detail = "By the broker's counters, these were read but are not in the store, which failed over meanwhile.";
    const accuracy = gap.accuracy === 'EXACT' ? 'AT_MOST' : gap.accuracy;
    return [{ ...gap, reason: loss.reason, missed: -left, accuracy, detail }];
  }
}
