import type { JSX } from 'preact';
import { refreshQueries, useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import { useHasRole } from '../role.ts';
import { hrefOf, type PageProps, setParams } from '../routes.ts';
import { plural } from '../ui/format.ts';
import { SearchBox } from '../ui/search-box.tsx';
import { Empty, Loaded, Notice } from '../ui/states.tsx';
import { Coverage } from './coverage.tsx';
import { spanOf } from './hops.ts';
import { Timeline } from './timeline.tsx';
import './trace.css';

const TraceHops = graphql(`
  query TraceHops($id: String!, $after: String) {
    messagesById(id: $id, after: $after) { nodes { ...Hop } unindexed unsearched pageInfo { hasNextPage endCursor } }
  }
`);

export function Page({ route: { id = '', after } }: PageProps<'trace'>): JSX.Element {
  const mayRead = useHasRole('READER');
  const search = (next: string): void => setParams({ id: next, after: '' }, { replace: Boolean(id && next) });
  return (
    <>
      <header class="row trace-search">
        <h1>Trace</h1>
        {mayRead && <SearchBox label="Id to trace" value={id} onSearch={search} />}
        {mayRead && id && (
          <button type="button" onClick={refreshQueries}>
            Search again
          </button>
        )}
      </header>
      {!mayRead && <Empty>Reading messages needs the role reader.</Empty>}
      {mayRead && !id && (
        <Empty>
          Follow one id over all taps: a whole message id, correlation id or CloudEvent id, or one that a tap's settings
          name.
        </Empty>
      )}
      {mayRead && id && <Trace id={id} after={after} />}
    </>
  );
}

function Trace({ id, after }: { id: string; after: string | undefined }): JSX.Element {
  const reading = useQuery(TraceHops, { id, after }, { polls: false });
  return (
    <>
      {after && (
        <Notice>
          Earlier hops are not shown. <a href={hrefOf({ view: 'trace', id })}>Start from the first</a>
        </Notice>
      )}
      <Loaded what="The trace" reading={reading} pick={(data) => data.messagesById}>
        {({ nodes, unindexed, unsearched, pageInfo: { hasNextPage, endCursor } }) => (
          <>
            {nodes.length > 0 && <Timeline hops={nodes} />}
            {nodes.length === 0 && !hasNextPage && (
              <Empty>No {after ? 'further' : 'stored'} message is known to have this id.</Empty>
            )}
            {hasNextPage && (
              <Notice tone="warn">
                The search stopped here, and there may be later hops.{' '}
                <a href={hrefOf({ view: 'trace', id, after: endCursor ?? after })}>Search on</a>
              </Notice>
            )}
            {unindexed !== '0' && (
              <Notice tone="warn">
                A tap's ids have changed, with {plural(unindexed, 'message')} still to be indexed. Hops may be missing
                until then.
              </Notice>
            )}
            {unsearched !== '0' && (
              <Notice tone="warn">
                The ids of {plural(unsearched, 'stored message')} are not known, since the body could not be decoded.
              </Notice>
            )}
            <Coverage id={id} {...spanOf(nodes)} />
          </>
        )}
      </Loaded>
    </>
  );
}
