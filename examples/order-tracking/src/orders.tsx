import { useQuery, useSubscription } from '@apollo/client/react';
import { useState } from 'react';
import type { RowFragment } from './generated/graphql.ts';
import { graphql } from './generated/index.ts';

graphql(`
  fragment Row on TaplineOrdersMessage {
    id
    capturedAt
    payload { orderId customerId currency total items { name quantity } }
  }
`);

const EARLIER = graphql(`
  query Earlier($before: String) {
    orders(last: 3, before: $before) {
      edges { cursor node { ...Row } }
      gaps { reason }
      pageInfo { hasPreviousPage hasNextPage startCursor endCursor }
    }
  }
`);

const LIVE = graphql(`
  subscription Live($after: String) {
    orders(after: $after) { cursor gaps { reason } messages { ...Row } }
  }
`);

function Row({ capturedAt, payload }: RowFragment) {
  return (
    <tr>
      <td>{new Date(capturedAt).toLocaleTimeString()}</td>
      <td>{payload?.orderId ?? 'This order cannot be shown.'}</td>
      <td>{payload?.customerId}</td>
      <td>{payload?.items.map(({ name, quantity }) => `${quantity} × ${name}`).join(', ')}</td>
      <td>{payload && `${Number(payload.total).toFixed(2)} ${payload.currency}`}</td>
    </tr>
  );
}

export function Orders() {
  // One payload that does not fit is an error, and must not hide the others.
  const { data, error, loading, fetchMore } = useQuery(EARLIER, { errorPolicy: 'all' });
  const [after, setAfter] = useState<string>();
  const [live, setLive] = useState<RowFragment[]>([]);
  const [hasGap, setHasGap] = useState(false);
  // The stream starts where the first page ended, so nothing falls between the two.
  if (!after && data?.orders.pageInfo.endCursor) setAfter(data.orders.pageInfo.endCursor);
  if (!hasGap && data?.orders.gaps.length) setHasGap(true);
  const stream = useSubscription(LIVE, {
    variables: { after },
    skip: !after,
    errorPolicy: 'all',
    onData({ data: { data: batch } }) {
      setLive((rows) => [...rows, ...(batch?.orders.messages ?? [])]);
      if (batch?.orders.gaps.length) setHasGap(true);
    },
  });

  if (!data) return <p role="status">{error?.message ?? 'Loading…'}</p>;
  const { edges, pageInfo } = data.orders;
  return (
    <>
      {hasGap && <p role="alert">Some orders may be missing from this list.</p>}
      {stream.error && !stream.data && <p role="alert">Live updates have stopped: {stream.error.message}</p>}
      <table>
        <thead>
          <tr>
            {['Time', 'Order', 'Customer', 'Items', 'Total'].map((heading) => (
              <th key={heading}>{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {[...edges.map(({ node }) => node), ...live].toReversed().map((row) => (
            <Row key={row.id} {...row} />
          ))}
        </tbody>
      </table>
      {pageInfo.hasPreviousPage && (
        <button
          type="button"
          disabled={loading}
          onClick={() => fetchMore({ variables: { before: pageInfo.startCursor } })}
        >
          Load more
        </button>
      )}
    </>
  );
}
