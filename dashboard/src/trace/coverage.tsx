import type { JSX } from 'preact';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import { hrefOf } from '../routes.ts';
import { missedIn } from '../tail/missed.ts';
import { count, plural, words } from '../ui/format.ts';
import { Loaded, Notice } from '../ui/states.tsx';

/** A search from a time also tells whether retention has taken anything since then. The id keeps it from scanning. */
const GapsMeanwhile = graphql(`
  query GapsMeanwhile($id: String!, $from: DateTime!) {
    taps(first: 200) {
      totalCount
      nodes {
        name
        messages(first: 10, filter: { capturedFrom: $from, messageId: $id }) {
          gaps { reason missed accuracy from to }
          pageInfo { hasNextPage }
        }
      }
    }
  }
`);

/** Names the taps that had a gap from `from` to `to`, where a hop may be missing. */
export function Coverage({ id, from, to }: { id: string; from: number; to: number }): JSX.Element {
  const reading = useQuery(GapsMeanwhile, { id, from: new Date(from).toISOString() }, { polls: false });
  return (
    <Loaded what="The taps' gaps" reading={reading} pick={(data) => data.taps}>
      {({ totalCount, nodes }) => {
        const unchecked = totalCount - nodes.filter(({ messages }) => messages?.pageInfo.hasNextPage === false).length;
        const gapped = nodes.flatMap(({ name, messages }) => {
          const gaps = messages?.gaps.filter((gap) => Date.parse(gap.to) >= from && Date.parse(gap.from) <= to) ?? [];
          return gaps.length > 0 ? [{ name, gaps }] : [];
        });
        return (
          <>
            {gapped.map(({ name, gaps }) => (
              <Notice key={name} tone="warn">
                A hop may be missing in <a href={hrefOf({ view: 'history', name, gaps: '1' })}>{name}</a>:{' '}
                {missedIn(gaps)} ({[...new Set(gaps.map(({ reason }) => words(reason)))].join(', ')}).
              </Notice>
            ))}
            {unchecked > 0 && (
              <Notice tone="warn">
                Of {plural(totalCount, 'tap')}, {count(unchecked)} could not be checked for gaps.
              </Notice>
            )}
            <p class="muted">
              {gapped.length + unchecked === 0 && `No tap had a gap${to === Infinity ? '' : ' meanwhile'}. `}A trace
              sees only the taps that you may read.
            </p>
          </>
        );
      }}
    </Loaded>
  );
}
