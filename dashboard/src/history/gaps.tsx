import type { JSX } from 'preact';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import { useHasRole } from '../role.ts';
import { hrefOf, type Params } from '../routes.ts';
import { missedIn } from '../tail/missed.ts';
import { Badge } from '../ui/badge.tsx';
import { plural, words } from '../ui/format.ts';
import { Prose } from '../ui/prose.tsx';
import { Empty, Loading } from '../ui/states.tsx';
import { Time } from '../ui/time.tsx';
import { neighboursOf, Pager } from './pager.tsx';
import { Refusal } from './refusal.tsx';
import { pagingOf } from './search.ts';

const GapList = graphql(`
  query GapList($tap: String!, $first: Int, $after: String, $last: Int, $before: String) {
    tap(name: $tap) {
      gaps(first: $first, after: $after, last: $last, before: $before) {
        totalCount nodes { ...GapLine node } pageInfo { ...BothWays }
      }
    }
  }
`);

export function Gaps({ tap, params }: { tap: string; params: Params }): JSX.Element {
  const paging = pagingOf(params);
  const { data, problem } = useQuery(GapList, { tap, ...paging });
  const mayRead = useHasRole('READER');
  const gaps = data?.tap?.gaps;
  const neighbours = neighboursOf(gaps?.pageInfo, paging.after);
  return (
    <section class="card stack" aria-label="Gaps">
      <header class="row">
        <h2 class="grow">{gaps ? plural(gaps.totalCount, 'stored gap') : 'Gaps'}</h2>
        {mayRead && <a href={hrefOf({ view: 'history', name: tap })}>All messages</a>}
      </header>
      {problem && <Refusal problem={problem} />}
      {!data && !problem && <Loading />}
      {gaps?.totalCount === 0 && <Empty>The history that retention has kept has no gap.</Empty>}
      <ul class="gap-list">
        {gaps?.nodes.map((gap) => (
          <li key={gap.cursor}>
            <div class="row">
              <strong>Gap: {missedIn([gap])}</strong>
              <Badge tone="warn">{words(gap.reason)}</Badge>
              {gap.accuracy === 'EXACT' && <Badge>exact</Badge>}
              {mayRead && <a href={hrefOf({ view: 'history', name: tap, around: gap.cursor })}>Messages around</a>}
            </div>
            <p>
              <Prose text={gap.detail} />
            </p>
            <p class="muted">
              Sent from <Time at={gap.from} /> to <Time at={gap.to} />
              {gap.node && `, on ${gap.node}`}
            </p>
          </li>
        ))}
      </ul>
      {(neighbours.older || neighbours.newer) && <Pager {...neighbours} />}
    </section>
  );
}
