import type { JSX } from 'preact';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import { missedIn } from '../tail/missed.ts';
import { plural, words } from '../ui/format.ts';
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
        if (!gaps?.totalCount) return null;
        // The taps share the request's time, so the later ones may come with their count alone.
        const last = gaps.nodes.at(-1);
        return (
          <Item
            key={name}
            label={plural(gaps.totalCount, 'gap')}
            tone="warn"
            subject={`tap ${name}`}
            to={{ view: 'history', name, gaps: '1' }}
          >
            · {missedIn(gaps.nodes, gaps.totalCount)}.{' '}
            {last && (
              <>
                The last gap ended at <Time at={last.to} />: {words(last.reason)}.
              </>
            )}
          </Item>
        );
      })}
      <Unchecked what="The gaps of taps" reading={reading} left={taps && taps.totalCount - taps.nodes.length} />
    </>
  );
}
