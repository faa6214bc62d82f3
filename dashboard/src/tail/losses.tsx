import type { JSX } from 'preact';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import { hrefOf } from '../routes.ts';
import { plural } from '../ui/format.ts';
import { Notice } from '../ui/states.tsx';
import { Time } from '../ui/time.tsx';
import { missedIn } from './missed.ts';

const TapLosses = graphql(`
  query TapLosses($tap: String!) {
    tap(name: $tap) {
      rates(last: "24h", step: "1h") { buckets { gaps missed } }
      gaps(last: 100) { totalCount nodes { missed accuracy to } }
    }
  }
`);

/** A tap's gaps, from the store, so that a loss is in sight whichever rows are. */
export function Losses({ tap }: { tap: string }): JSX.Element | null {
  const { data, problem } = useQuery(TapLosses, { tap });
  const { gaps, rates } = data?.tap ?? {};
  if (!gaps) return problem ? <Notice tone="warn">Whether this tap has gaps is unknown.</Notice> : null;

  const { totalCount, nodes } = gaps;
  const newest = nodes.at(-1);
  // Rates outlast the gaps that retention removes.
  const buckets = rates?.buckets ?? [];
  const recent = buckets.reduce((sum, bucket) => sum + bucket.gaps, 0);
  const counted = buckets.reduce((sum, bucket) => sum + Number(bucket.missed), 0);
  if (totalCount === 0 && recent === 0) return null;
  return (
    <section aria-label="Losses">
      <Notice tone="warn">
        {totalCount > 0 && (
          <>
            <strong>
              {plural(totalCount, 'gap')}: {missedIn(nodes, totalCount)}.
            </strong>{' '}
            {newest && (
              <>
                The last ended at <Time at={newest.to} />.{' '}
              </>
            )}
            <a href={hrefOf({ view: 'history', name: tap, gaps: '1' })}>See the gaps</a>{' '}
          </>
        )}
        {recent > totalCount && (
          <>
            <strong>
              {plural(recent, 'gap')} in the last day
              {counted > 0 && `, with ${plural(counted, 'message')} counted as missing`}.
            </strong>{' '}
            Retention has removed the details of {plural(recent - totalCount, 'gap')}, so the number lost is not
            certain.
          </>
        )}
      </Notice>
    </section>
  );
}
