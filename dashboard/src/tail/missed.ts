import { plural } from '../ui/format.ts';
import type { Gap } from './rows.ts';

export type Count = Pick<Gap, 'missed' | 'accuracy'>;

/** What these gaps add up to, of `totalCount` that there are. The sum is only as sure as the least sure of them. */
export function missedIn(gaps: readonly Count[], totalCount: number = gaps.length): string {
  const counted = gaps.filter(({ missed }) => missed != null);
  if (counted.length === 0) return 'an unknown number of messages may be missing';
  const total = counted.reduce((sum, { missed }) => sum + BigInt(missed as string), 0n);
  const doubts = counted.map(({ accuracy }) => accuracy).filter((accuracy) => accuracy !== 'EXACT');
  const bound = doubts.length === 0 ? '' : doubts.every((each) => each === 'AT_MOST') ? 'at most ' : 'about ';
  const known = `${bound}${plural(String(total), 'message')} missing`;
  const uncounted = totalCount - counted.length;
  return uncounted === 0 ? known : `${known}, and an unknown number in ${plural(uncounted, 'gap')}`;
}
