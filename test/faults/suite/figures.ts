import { missingFrom } from '../../checker/checker.ts';
import type { Lab } from './lab.ts';
import { type Episode, recordOf } from './run.ts';

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);
const median = (numbers: number[]) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];

function summarise<Item, Row>(items: Item[], keyOf: (item: Item) => string, rowOf: (group: Item[]) => Row) {
  const keys = [...new Set(items.map(keyOf))].sort();
  return Object.fromEntries(keys.map((key) => [key, rowOf(items.filter((item) => keyOf(item) === key))]));
}

/** Measurements only: nothing passes or fails by them. */
export function figuresOf(lab: Lab, timeline: Episode[]) {
  const records = lab.taps.map((tap) => ({ ...tap, ...recordOf(tap) }));
  const waits = records
    .filter(({ isSmall }) => !isSmall)
    .flatMap(({ copies, sends }) =>
      copies
        .filter(({ number, possibleDuplicate }) => sends[number - 1] && !possibleDuplicate)
        .map(({ number, capturedAt }) => ({ at: sends[number - 1].to, ms: capturedAt - sends[number - 1].to })),
    );
  /** The longest that a number sent during the episode waited to be captured: after a kill, the takeover. */
  const pauseOf = ({ from, to }: Episode) =>
    waits.reduce((longest, { at, ms }) => (at >= from && at <= to ? Math.max(longest, ms) : longest), 0);

  return {
    faults: summarise(
      timeline,
      ({ kind }) => kind,
      (episodes) => {
        const [pauses, recoveries] = [episodes.map(pauseOf), episodes.map(({ endedAt, to }) => to - endedAt)];
        return {
          count: episodes.length,
          medianPauseMs: median(pauses),
          longestPauseMs: Math.max(...pauses),
          medianRecoveryMs: median(recoveries),
          longestRecoveryMs: Math.max(...recoveries),
        };
      },
    ),
    production: Object.fromEntries(
      lab.brokers.map(({ name, version, traffic: { sends, received } }) => {
        const confirmed = sends.filter(({ outcome }) => outcome === 'confirmed').length;
        const consumed = new Set(received.map(({ number }) => number)).size;
        return [name, { version, confirmed, unconfirmed: sends.length - confirmed, consumed }];
      }),
    ),
    taps: Object.fromEntries(
      records.map((record) => {
        const delivered = new Set(record.copies.map(({ number }) => number)).size;
        const lost = missingFrom(record).filter(({ outcome }) => outcome === 'confirmed').length;
        return [
          record.name,
          { delivered, lost, gaps: record.gaps.length, duplicates: record.copies.length - delivered },
        ];
      }),
    ),
    gaps: summarise(
      records.flatMap(({ name, gaps }) => gaps.map((gap) => ({ ...gap, name }))),
      ({ name, reason, accuracy }) => `${name} ${reason} ${accuracy}`,
      (gaps) => ({
        count: gaps.length,
        missed: gaps[0].missed === null ? null : sum(gaps.map(({ missed }) => missed)),
        longestMs: Math.max(...gaps.map(({ from, to }) => to - from)),
      }),
    ),
  };
}
