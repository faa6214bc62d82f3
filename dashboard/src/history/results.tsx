import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { HistoryPageQuery, StretchFragment } from '../generated/graphql.ts';
import { type Params, setParams } from '../routes.ts';
import { Panes } from '../tail/panes.tsx';
import { parseQuery } from '../tail/query.ts';
import { rowOf } from '../tail/rows.ts';
import { count, plural, present } from '../ui/format.ts';
import { Notice } from '../ui/states.tsx';
import { SearchForm } from './form.tsx';
import { neighboursOf, Pager, turnTo } from './pager.tsx';
import { Refusal } from './refusal.tsx';
import { filterOf, PAGE_SIZE, pagingOf } from './search.ts';

const HistoryPage = graphql(`
  query HistoryPage(
    $tap: String!, $filter: MessageFilter, $first: Int, $after: String, $last: Int, $before: String
    $around: String! = "", $isAround: Boolean! = false
  ) {
    tap(name: $tap) {
      hit: entry(cursor: $around) @include(if: $isAround) { ...MessageLine ...GapLine }
      earlier: messages(last: $first, before: $around) @include(if: $isAround) { ...Stretch }
      messages(filter: $filter, first: $first, after: $after, last: $last, before: $before) { ...Stretch }
    }
  }
  fragment Stretch on CapturedMessageConnection {
    entries { ...MessageLine ...GapLine } scanned unsearched timedOut pageInfo { ...BothWays }
  }
`);

/** One page of a search or, with `around`, all that lies on both sides of one entry. */
export function Results({ tap, params }: { tap: string; params: Params }): JSX.Element {
  const { q = '', around, open } = params;
  const query = useMemo(() => parseQuery(q), [q]);
  const filter = around ? undefined : filterOf(params, query);
  const paging = around ? { first: PAGE_SIZE / 2, after: around, around, isAround: true } : pagingOf(params);
  const { data, problem } = useQuery(HistoryPage, { tap, filter, ...paging }, { polls: false });

  const page = useMemo(() => pageOf(data), [data]);
  const rows = useMemo(() => page?.entries.map(rowOf) ?? [], [page]);
  const isForward = paging.first !== undefined;
  const { older, newer } = neighboursOf(page?.pageInfo, paging.after);
  const further = isForward ? newer : older;
  const found = rows.filter(({ kind }) => kind === 'message').length;
  const focus = rows.findIndex(({ cursor }) => cursor === (open ?? around));
  const isAll = !older && !newer && !page?.unsearched;
  const none = filter ? `No ${isAll ? 'stored message' : 'message in this part'} is known to match.` : 'No messages.';

  return (
    <section class="card tail" aria-label="History">
      <SearchForm params={params} query={query} />
      {problem && <Refusal problem={problem} />}
      {page?.timedOut && further && (
        <Notice tone="warn">
          The search ran out of time after {plural(page.scanned, 'message')}. {isForward ? 'Newer' : 'Older'} ones have
          not been searched.{' '}
          <button type="button" onClick={() => turnTo(further)}>
            Search on
          </button>
        </Notice>
      )}
      {page && page.unsearched > 0 && (
        <Notice tone="warn">
          {plural(page.unsearched, 'message')} could not be searched, and may match: a body is cut, withheld or not
          decoded, or a value has another type.{' '}
          <button type="button" onClick={() => setParams({ q: '' })}>
            Show without the search text
          </button>
        </Notice>
      )}
      <Panes
        tap={tap}
        rows={rows}
        open={open}
        marked={around}
        anchor={focus >= 0 ? focus : isForward ? 0 : Infinity}
        ifEmpty={page ? none : problem ? 'The messages have not been read.' : 'Searching…'}
      />
      <footer class="row">
        <span class="muted grow" role="status" aria-label="Found">
          {page &&
            present(
              `${plural(found, 'message')}${around ? ' around the marked one' : ''}`,
              filter && `${count(page.scanned)} searched`,
              found < rows.length && plural(rows.length - found, 'gap'),
              older && 'there may be older ones',
              newer && 'there may be newer ones',
            ).join(' · ')}
        </span>
        <Pager older={older} newer={newer} />
      </footer>
    </section>
  );
}

function pageOf(data: HistoryPageQuery | undefined): StretchFragment | undefined {
  const { earlier, hit, messages } = data?.tap ?? {};
  if (!messages || earlier === null) return;
  if (!earlier) return messages;
  const { hasPreviousPage, startCursor } = earlier.pageInfo;
  return {
    ...messages,
    entries: [...earlier.entries, ...present(hit), ...messages.entries],
    pageInfo: { ...messages.pageInfo, hasPreviousPage, startCursor },
  };
}
