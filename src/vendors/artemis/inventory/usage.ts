import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import type { Listing } from '../../../port/inventory.ts';
import type { Unattended, UnattendedRecords } from '../../../store/unattended.ts';
import type { Listed, Usage } from './model.ts';

/** A queue's name may be too long for an index, or hold NUL. */
function keyOf(name: string): string {
  return createHash('sha256').update(name, 'utf16le').digest('base64url');
}

/** A restart sets the counter to zero, which is no sign of a consumer. Any other move is, and so is a new queue. */
function wasUsedSince({ state }: Unattended, { perNode }: Listed<Usage>): boolean {
  return perNode.some(({ item: { instance, counters } }) => {
    const before = state[instance];
    return before === undefined || ![0n, BigInt(before)].includes(counters.messagesAcknowledged);
  });
}

/** A poll that is not whole can show that a subscription is in use, and never that it is not. */
function recordAfter(
  known: Unattended | undefined,
  row: Listed<Usage>,
  isWhole: boolean,
  now: Date,
): Unattended | undefined {
  if (row.counters.consumerCount > 0n) return undefined;
  const unbroken = known && !wasUsedSince(known, row) ? known : undefined;
  if (!isWhole) return unbroken;
  const counts = row.perNode.map(({ item }) => [item.instance, String(item.counters.messagesAcknowledged)]);
  return { since: unbroken?.since ?? now, state: Object.fromEntries(counts) };
}

/** Keeps one broker's records in step with what is seen of it. */
export class UsageRecorder {
  readonly #broker: string;
  readonly #records: UnattendedRecords;
  readonly #serially = pLimit(1);
  #pollsBegun = 0;
  #newestRecorded = 0;

  constructor(broker: string, records: UnattendedRecords) {
    this.#broker = broker;
    this.#records = records;
  }

  /** Reads, and records what it finds. Each row comes back with its time. */
  async poll<Row extends Listed<Usage>>(
    read: () => Promise<Listing<Row>>,
  ): Promise<Listing<Row & { unattendedSince: Date | null }>> {
    const poll = ++this.#pollsBegun;
    const { rows, unreadNodes } = await read();
    const now = new Date();
    return this.#serially(async () => {
      // One that a later poll has overtaken must not undo it.
      const isWhole = unreadNodes.length === 0 && poll > this.#newestRecorded;
      this.#newestRecorded = Math.max(this.#newestRecorded, poll);
      const known = await this.#records.of(this.#broker);
      const ended = new Set(isWhole ? known.keys() : []);
      const changed: [string, Unattended][] = [];
      const dated = rows.map((row) => {
        const key = keyOf(row.name);
        const record = recordAfter(known.get(key), row, isWhole, now);
        if (record) ended.delete(key);
        else if (known.has(key)) ended.add(key);
        if (record && !isDeepStrictEqual(record, known.get(key))) changed.push([key, record]);
        return { ...row, unattendedSince: record?.since ?? null };
      });
      await this.#records.forget(this.#broker, [...ended]);
      await this.#records.save(this.#broker, changed);
      return { rows: dated, unreadNodes };
    });
  }
}
