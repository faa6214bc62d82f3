import { Failure } from '../../model/failure.ts';
import { type Hazard, hazard } from '../../model/hazard.ts';
import type { Message } from '../../model/message.ts';
import { counted } from '../../model/plural.ts';
import { REPLAY_HEADERS } from '../../model/replay.ts';
import { overCap } from '../../port/bulk.ts';
import type { Route } from '../sending/route.ts';
import { type Logs, pagesOf, type Range } from './range.ts';

/** What a replay sends of a range, and where to. */
export interface PreparedReplay {
  range: Range;
  route: Route;
  includesReplays: boolean;
}

export interface RangeCount {
  count: number;
  /** Null if there are more than the cap, and the time ran out. */
  matched: number | null;
  skipped: number;
  hazards: Hazard[];
}

const COUNT_MS = 20_000;
const MARKERS: readonly string[] = Object.values(REPLAY_HEADERS);

const LEFT_OUT = {
  INCOMPLETE: 'the stored copy is cut, masked, withheld or damaged',
  UNSENDABLE: 'the broker cannot take a header or the body as it is stored',
  REPLAY: 'an earlier replay sent it. To send such again, pass `includeReplays: true`',
} as const;

type Verdict = keyof typeof LEFT_OUT | 'SEND';

/** Marked as a replay, and without what would make the broker drop, delay or reroute it. */
export function asReplay({ envelope, body }: Message, { drops }: Route, replay: string, cursor: string): Message {
  const headers = envelope.headers.filter(({ name }) => !drops(name) && !MARKERS.includes(name));
  headers.push({ name: REPLAY_HEADERS.replay, type: 'STRING', value: replay });
  headers.push({ name: REPLAY_HEADERS.original, type: 'STRING', value: cursor });
  return { envelope: { ...envelope, headers }, body };
}

export function verdictOn(message: Message, { route, includesReplays }: PreparedReplay): Verdict {
  const { truncated, withheld, maskedBody, maskedHeaders, damage, headers } = message.envelope;
  if (!includesReplays && headers.some(({ name }) => name === REPLAY_HEADERS.replay)) return 'REPLAY';
  if (truncated || withheld || maskedBody || maskedHeaders || damage !== undefined) return 'INCOMPLETE';
  return route.obstacle(asReplay(message, route, '', '')) === null ? 'SEND' : 'UNSENDABLE';
}

/** Reads the whole range, so that nothing is sent before all that is wrong with it has been said. */
export async function countRange(logs: Logs, prepared: PreparedReplay, maxMessages: number): Promise<RangeCount> {
  const counts: Record<Verdict, number> = { SEND: 0, INCOMPLETE: 0, UNSENDABLE: 0, REPLAY: 0 };
  let [gaps, retyped, repeats, isWhole] = [0, 0, 0, true];
  const endAt = performance.now() + COUNT_MS;
  for await (const page of pagesOf(logs, prepared.range)) {
    gaps += page.gaps.length;
    counts.INCOMPLETE += page.unsearched;
    for (const message of page.messages) {
      const verdict = verdictOn(message, prepared);
      counts[verdict]++;
      if (verdict === 'SEND' && message.envelope.possibleDuplicate) repeats++;
      if (verdict === 'SEND' && message.envelope.headers.some(({ type }) => type === 'LIST' || type === 'MAP'))
        retyped++;
    }
    isWhole = !page.hasNextPage || performance.now() < endAt;
    if (isWhole) continue;
    if (counts.SEND > maxMessages) break;
    const message = `The range could not be read within ${COUNT_MS / 1000} seconds. Narrow it by cursor or by time.`;
    throw new Failure('LIMIT_EXCEEDED', message, { field: 'through' });
  }

  const hazards = [...prepared.route.hazards, ...prepared.route.bulkHazards];
  if (counts.SEND > maxMessages) {
    hazards.push(overCap(isWhole ? counts.SEND : null, maxMessages, 'Raise it, or narrow the range.'));
  }
  for (const [verdict, why] of Object.entries(LEFT_OUT) as [keyof typeof LEFT_OUT, string][]) {
    const message = `It leaves out ${counted(counts[verdict], 'message')}, because ${why}.`;
    if (counts[verdict] > 0)
      hazards.push(hazard(verdict === 'REPLAY' ? 'NOTICE' : 'HARMFUL', 'MESSAGES_SKIPPED', message));
  }
  if (gaps > 0) {
    const message = `The range has ${counted(gaps, 'gap')}, so messages may be missing from it. \`Tap.gaps\` says which.`;
    hazards.push(hazard('NOTICE', 'RANGE_HAS_GAPS', message));
  }
  if (repeats > 0) {
    const message = `The range has ${counted(repeats, 'message')} marked \`possibleDuplicate\`, which may be sent twice.`;
    hazards.push(hazard('NOTICE', 'DELIVERED_AGAIN', message));
  }
  if (retyped > 0) {
    const message = `In the list and map headers of ${counted(retyped, 'message')}, whole numbers become longs, and bytes and very large numbers text.`;
    hazards.push(hazard('NOTICE', 'HEADERS_RETYPED', message));
  }
  const skipped = counts.INCOMPLETE + counts.UNSENDABLE + counts.REPLAY;
  return {
    count: Math.min(counts.SEND, maxMessages),
    matched: isWhole ? counts.SEND + skipped : null,
    skipped,
    hazards,
  };
}
