import { Failure } from '../../../model/failure.ts';
import { checkFilter } from '../filter/filter.ts';
import type { QueueItem } from '../inventory/model.ts';
import { exec } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { effectiveSettings } from '../settings/effective.ts';
import { type ListedMessage, messageFrom, type ShownMessage } from './shown.ts';

// Always by page: `browse(filter)` and `countMessages(filter)` look at the first 200 messages only.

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

export function checkedFilter(text: string | null): string {
  if (text === null) return '';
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

  /** A filter that is not Tapline's own has to pass `checkedFilter`. */
  constructor(node: ArtemisNode, queue: QueueItem, filter = '') {
    this.#node = node;
    this.#queue = queue;
    this.filter = filter;
  }

  async read(offset: number, size: number): Promise<ListedMessage[]> {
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

  /**
   * The first `most`, each once. Pages overlap by one, which shows whether consumers have moved others past the seam.
   * `removed` tells how many of those given the caller has taken out of the queue so far.
   */
  async *pages(most: number, size = SCAN_PAGE, removed = (): number => 0): AsyncGenerator<ListedMessage[], void> {
    const seen = new Set<string | undefined>();
    const step = Math.min(size, most);
    for (let passed = 0, retreats = 0; seen.size < most; ) {
      const offset = Math.max(0, passed - removed() - 1);
      const messages = await this.read(offset, step + 1);
      if (offset > 0 && !seen.has(messages[0]?.id)) {
        if (++retreats > MAX_RETREATS) {
          throw new Failure('CONFLICT', 'Consumers empty the queue faster than it can be read. Choose fewer messages.');
        }
        passed -= step;
        continue;
      }
      passed = removed() + offset + messages.length;
      const fresh = messages.filter(({ id }) => !seen.has(id)).slice(0, most - seen.size);
      for (const { id } of fresh) seen.add(id);
      if (fresh.length > 0) yield fresh;
      if (messages.length <= step) return;
    }
  }

  async *scan(most: number): AsyncGenerator<ListedMessage, void> {
    for await (const page of this.pages(most)) yield* page;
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
