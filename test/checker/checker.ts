import {
  type Gap,
  type Log,
  ofSends,
  overlap,
  type ProductionRecord,
  type Send,
  type TapRecord,
  type Violation,
} from './record.ts';

const isConfirmed = ({ outcome }: Send) => outcome === 'confirmed';

function ofGap(rule: string, gap: Gap, what: string): Violation {
  const seconds = (gap.to - gap.from) / 1000;
  return { rule, at: gap.to, detail: `${gap.reason} gap (${gap.accuracy} ${gap.missed}, ${seconds} s long) ${what}` };
}

/** The sends that may have reached the broker, and of which there is no copy. */
export function missingFrom({ sends, copies }: TapRecord): Send[] {
  const delivered = new Set(copies.map(({ number }) => number));
  return sends.filter(({ number, outcome }) => outcome !== 'refused' && !delivered.has(number));
}

/**
 * Gives each send to a gap that covers it and has room. Gaps overlap, so there is a choice; since each covers a
 * stretch of consecutive sends, taking the one that ends first places as many as any choice could.
 */
function place(sends: Send[], gaps: Gap[], roomIn: (gap: Gap) => number) {
  const slots = gaps.map((gap) => ({ gap, room: roomIn(gap) })).sort((a, b) => a.gap.to - b.gap.to);
  const unplaced = sends.filter((send) => {
    const slot = slots.find(({ gap, room }) => room > 0 && overlap(gap, send));
    if (slot) slot.room--;
    return !slot;
  });
  return { unplaced, unfilled: slots.filter(({ room }) => room > 0) };
}

/** If every loss has a place, and every exact gap can be filled, one assignment does both (Mendelsohn and Dulmage). */
function checkLosses(tap: TapRecord): Violation[] {
  const missing = missingFrom(tap);
  const lost = missing.filter(isConfirmed);
  const isCovered = (send: Send) => tap.gaps.some((gap) => overlap(gap, send));
  const bound = ({ accuracy, missed }: Gap) => (accuracy === 'EXACT' || accuracy === 'AT_MOST' ? missed : Infinity);
  const exact = tap.gaps.filter(({ accuracy }) => accuracy === 'EXACT');
  const silent = lost.filter((send) => !isCovered(send));
  const licencesOf = (send: Send) => tap.mayLose.filter((licence) => overlap(licence, send));
  const needless = lost.filter((send) => licencesOf(send).length === 0);
  const isExplained = (send: Send) =>
    licencesOf(send).some(({ reasons }) =>
      tap.gaps.some((gap) => overlap(gap, send) && (reasons?.includes(gap.reason) ?? true)),
    );
  const unexplained = lost.filter((send) => isCovered(send) && licencesOf(send).length > 0 && !isExplained(send));
  return [
    ...ofSends('silent-loss', silent, 'neither delivered nor within a gap'),
    ...ofSends('needless-loss', needless, 'lost with no fault to account for it'),
    ...ofSends('wrong-reason', unexplained, 'only within gaps that are about something else'),
    ...ofSends('undercount', place(lost.filter(isCovered), tap.gaps, bound).unplaced, 'lost beyond what gaps count'),
    ...place(missing, exact, bound).unfilled.map(({ gap, room }) => ofGap('overcount', gap, `counts ${room} too many`)),
  ];
}

function checkGaps({ gaps, mayLose }: TapRecord): Violation[] {
  return gaps.flatMap((gap) => {
    const isCounted = gap.accuracy === 'UNKNOWN' ? gap.missed === null : gap.missed > 0;
    const isBounded = Number.isFinite(gap.to - gap.from) && gap.from <= gap.to;
    if (!isCounted || !isBounded) return [ofGap('malformed-gap', gap, 'makes no sense')];
    return mayLose.some((period) => overlap(period, gap)) ? [] : [ofGap('needless-gap', gap, 'has no fault in it')];
  });
}

function checkCopies({ vendor, sends, copies }: TapRecord): Violation[] {
  const sent = new Set(sends.filter(({ outcome }) => outcome !== 'refused').map(({ number }) => number));
  const seen = new Set<number>();
  const violations: Violation[] = [];
  let previous = 0;
  for (const { number, capturedAt: at, possibleDuplicate } of copies) {
    const broken = (rule: string, what: string) => violations.push({ rule, at, detail: `${number} ${what}` });
    if (!sent.has(number)) broken('invented', 'was never sent');
    else if (!seen.has(number)) {
      if (number < previous) broken('order', `came after ${previous}`);
      previous = number;
    } else if (vendor === 'artemis') broken('duplicate', 'came again');
    else if (!possibleDuplicate) broken('duplicate', 'came again without possibleDuplicate');
    seen.add(number);
  }
  return violations;
}

export function checkTap(tap: TapRecord): Violation[] {
  return [...checkLosses(tap), ...checkGaps(tap), ...checkCopies(tap)];
}

/** What a subscriber was given must be what the store holds. */
export function checkHistory(stream: Log, history: Log): Violation[] {
  const spell = (entry?: object) => (entry ? JSON.stringify(entry, Object.keys(entry).sort()) : 'nothing');
  return (['copies', 'gaps'] as const).flatMap((part) => {
    for (let index = 0; index < Math.max(stream[part].length, history[part].length); index++) {
      const [streamed, stored] = [stream[part][index], history[part][index]];
      if (spell(streamed) === spell(stored)) continue;
      const entry = streamed ?? stored;
      const detail = `the stream has ${spell(streamed)} where history has ${spell(stored)}`;
      return [{ rule: 'history', at: 'to' in entry ? entry.to : entry.capturedAt, detail }];
    }
    return [];
  });
}

export function checkProduction({ sends, received, outages }: ProductionRecord): Violation[] {
  const lastAt = new Map<number, number>();
  const repeats: Violation[] = [];
  for (const { number, at } of received) {
    // A broker that goes down forgets acknowledgements, tap or no tap.
    const isExcused = outages.some((outage) => overlap(outage, { from: lastAt.get(number), to: at }));
    if (lastAt.has(number) && !isExcused) {
      repeats.push({ rule: 'production-duplicate', at, detail: `${number} reached its consumer again` });
    }
    lastAt.set(number, at);
  }
  const failed = sends.filter((send) => !isConfirmed(send) && !outages.some((outage) => overlap(outage, send)));
  const lost = sends.filter((send) => isConfirmed(send) && !lastAt.has(send.number));
  return [
    ...ofSends('producer-failed', failed, 'failed while the broker was up'),
    ...ofSends('production-loss', lost, 'never reached its consumer'),
    ...repeats,
  ];
}
