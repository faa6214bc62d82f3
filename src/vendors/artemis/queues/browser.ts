import { Failure } from '../../../model/failure.ts';
import type { QueuedMessage } from '../../../port/queues.ts';
import { checkFilter } from '../filter/filter.ts';
import type { QueueItem } from '../inventory/model.ts';
import { exec } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { effectiveSettings } from '../settings/effective.ts';
import { messageFrom, type ShownMessage } from './shown.ts';

// Always over management: an AMQP browser dead-letters a CORE message that the broker cannot convert. And always by
// page: `browse(filter)` and `countMessages(filter)` look at the first 200 messages only.

const DEFAULT_SIZE_LIMIT = 256;
const SCAN_PAGE = 1000;
const MAX_RETREATS = 20;
const COUNTING_MS = 3000;

/** The smallest page that holds a window. Two pages would be two moments. */
export function pageHolding(offset: number, size: number): { page: number; pageSize: number; skip: number } {
  let pageSize = size;
  while ((offset % pageSize) + size > pageSize) pageSize++;
  return { page: Math.floor(offset / pageSize) + 1, pageSize, skip: offset % pageSize };
}

function checked(text: string): string {
  const result = checkFilter(text);
  if ('filter' in result) return result.filter;
  throw new Failure('INVALID_INPUT', `\`filter\` is not valid. ${result.problem}`, { field: 'filter' });
}

/** The messages that wait in a queue and match a filter. Those in delivery, and scheduled ones, do not show. */
export class Browser {
  readonly #node: ArtemisNode;
  readonly #queue: QueueItem;
  readonly filter: string;
  #sizeLimit: Promise<number> | undefined;

  constructor(node: ArtemisNode, queue: QueueItem, filter: string | null) {
    this.#node = node;
    this.#queue = queue;
    this.filter = filter === null ? '' : checked(filter);
  }

  async read(offset: number, size: number): Promise<QueuedMessage[]> {
    const { page, pageSize, skip } = pageHolding(offset, size);
    this.#sizeLimit ??= effectiveSettings(this.#node, this.#queue.address).then((settings) =>
      Number(settings.managementMessageAttributeSizeLimit ?? DEFAULT_SIZE_LIMIT),
    );
    const [limit, { answers }] = await Promise.all([
      this.#sizeLimit,
      this.#node.query((mbeans) => ({ page: exec(mbeans.queue(this.#queue), 'browse', page, pageSize, this.filter) })),
    ]);
    const shown = answers.page.value<ShownMessage[]>();
    return shown.slice(skip, skip + size).map((message) => messageFrom(message, limit));
  }

  /** The first `most`, each once. Pages overlap by one, which shows whether consumers have moved others past the seam. */
  async *scan(most: number): AsyncGenerator<QueuedMessage, void> {
    const seen = new Set<string | null | undefined>();
    const step = Math.min(SCAN_PAGE, most);
    for (let offset = 0, retreats = 0; ; ) {
      const messages = await this.read(offset, step + 1);
      if (offset > 0 && !seen.has(messages[0]?.id)) {
        if (++retreats > MAX_RETREATS) {
          throw new Failure('CONFLICT', 'Consumers empty the queue faster than it can be read. Choose fewer messages.');
        }
        offset -= step;
        continue;
      }
      for (const message of messages) {
        if (seen.has(message.id)) continue;
        yield message;
        if (seen.add(message.id).size >= most) return;
      }
      if (messages.length <= step) return;
      offset += step;
    }
  }

  /** By bisection, given that there are at least `least`. Null if that takes too long, as each step walks the queue. */
  async count(least: number): Promise<number | null> {
    const { messageCount, deliveringCount, scheduledCount } = this.#queue.counters;
    let [low, high] = [least, Math.max(least, Number(messageCount - deliveringCount - scheduledCount))];
    if (!this.filter) return high;
    for (const endAt = performance.now() + COUNTING_MS; low < high; ) {
      if (performance.now() > endAt) return null;
      const middle = Math.ceil((low + high) / 2);
      if ((await this.read(middle - 1, 1)).length > 0) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}
