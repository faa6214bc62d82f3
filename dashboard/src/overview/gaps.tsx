import type { JSX } from 'preact';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import { plural, present, words } from '../ui/format.ts';
import { Time } from '../ui/time.tsx';
import { Item, Unchecked } from './item.tsx';

const StoredGaps = graphql(`
  query StoredGaps {
    taps(first: 200) { totalCount nodes { name gaps(last: 100) { totalCount nodes { to reason missed accuracy } } } }
  }
`);

/** A gap needs attention for as long as its tap stores it. */
export function GapItems(): JSX.Element {
  const reading = useQuery(StoredGaps, {}, { everyMs: 30_000 });
  const taps = reading.data?.taps;
  return (
    <>
      {taps?.nodes.map(({ name, gaps }) => {
        const last = gaps?.nodes.at(-1);
        if (!gaps || !last) return null;
        const counted = gaps.nodes.filter(({ missed }) => missed !== null);
        const missed = String(counted.reduce((sum, gap) => sum + BigInt(gap.missed ?? 0), 0n));
        const has = (accuracy: string): boolean => counted.some((gap) => gap.accuracy === accuracy);
        const bound = has('ESTIMATE') ? 'about ' : has('AT_MOST') ? 'up to ' : '';
        const uncounted = gaps.nodes.length - counted.length;
        const earlier = gaps.totalCount - gaps.nodes.length;
        const parts = present(
          counted.length > 0 && `${bound}${plural(missed, 'message')}`,
          uncounted > 0 && `an unknown number in ${plural(uncounted, 'gap')}`,
          earlier > 0 && `more in ${plural(earlier, 'earlier gap')}`,
        );
        return (
          <Item
            key={name}
            label={plural(gaps.totalCount, 'gap')}
            tone="warn"
            subject={`tap ${name}`}
            to={{ view: 'history', name, gaps: '1' }}
          >
            missed {parts.join(', and ')}. The last gap ended at <Time at={last.to} />: {words(last.reason)}.
          </Item>
        );
      })}
      <Unchecked what="The gaps of taps" reading={reading} left={taps && taps.totalCount - taps.nodes.length} />
    </>
  );
}
