import { Failure } from '../../../model/failure.ts';
import type { Selection } from '../../../port/queues.ts';
import type { Browser } from './browser.ts';
import type { ListedMessage } from './shown.ts';

/** No filter can name the broker's id, so ids are looked for one message after another. */
export const MAX_SCANNED = 20_000;
/** Each is a call of its own on the broker. */
export const MAX_CHOSEN = 10_000;

export type Chosen = Pick<ListedMessage, 'id' | 'origin' | 'listing'>;

export interface Choice {
  /** In the queue's order, and `maxMessages` at most. */
  chosen: Chosen[];
  /** Those that matched and could not be used, before the cap was reached. */
  skipped: number;
  matched: number | null;
  isOverCap: boolean;
  missingIds: string[];
  /** The place, among those that pass the filter, of the last one chosen. */
  depth: number;
}

/** Picks the messages before anything is done, so that the cap holds whatever arrives meanwhile. */
export async function choose(
  browser: Browser,
  { ids, maxMessages }: Selection,
  isUsable: (message: Chosen) => boolean,
): Promise<Choice> {
  const wanted = ids && new Set(ids);
  const choice: Choice = { chosen: [], skipped: 0, matched: 0, isOverCap: false, missingIds: [], depth: 0 };
  let [scanned, matched] = [0, 0];
  for await (const { id, origin, listing } of browser.scan(MAX_SCANNED + 1)) {
    scanned++;
    const message = { id, origin, listing };
    if (wanted && !wanted.delete(message.id)) continue;
    matched++;
    if (!isUsable(message)) choice.skipped++;
    else if (choice.chosen.length >= maxMessages) choice.isOverCap = true;
    else {
      choice.chosen.push(message);
      choice.depth = scanned;
    }
    if (wanted ? wanted.size === 0 : choice.isOverCap) break;
  }
  if (scanned > MAX_SCANNED && (wanted ? wanted.size > 0 : !choice.isOverCap)) {
    const message = `The messages are not all among the first ${MAX_SCANNED} that were looked at. Give a \`filter\` that leaves fewer.`;
    throw new Failure('LIMIT_EXCEEDED', message, { field: 'filter' });
  }
  return {
    ...choice,
    matched: choice.isOverCap && !wanted ? await browser.count(matched) : matched,
    missingIds: [...(wanted ?? [])],
  };
}
