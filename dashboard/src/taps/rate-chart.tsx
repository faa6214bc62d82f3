import type { JSX } from 'preact';
import { graphql } from '../generated/gql.ts';
import type { BucketFragment } from '../generated/graphql.ts';
import { count, dateTime, plural } from '../ui/format.ts';

graphql(`fragment Bucket on RateBucket { from messagesPerSecond gaps partial }`);

const perSecond = (rate: number): string => `${count(Number(rate.toFixed(rate < 10 ? 1 : 0)))}/s`;

/** What the gateway stored, whatever this page shows or filters. */
export function RateChart({ buckets }: { buckets: BucketFragment[] }): JSX.Element {
  // A bucket that has only just begun can show any rate, so it sets neither the scale nor the figures.
  const rates = buckets.filter(({ partial }) => !partial).map(({ messagesPerSecond }) => messagesPerSecond);
  const peak = Math.max(0, ...rates);
  const gaps = buckets.reduce((sum, bucket) => sum + bucket.gaps, 0);
  return (
    <figure class="card rates" aria-label="Rate">
      <figcaption>
        <strong>{perSecond(rates.at(-1) ?? 0)}</strong>
        <span class="muted">stored in the last full 10 s</span>
        <span class="muted">
          10 min: peak {perSecond(peak)}, {plural(gaps, 'gap')}
        </span>
      </figcaption>
      <div class="bars" role="img" aria-label="Messages stored each second, over the last ten minutes">
        {buckets.map(({ from, messagesPerSecond: rate, gaps, partial }) => (
          <div
            key={from}
            class={gaps > 0 ? 'has-gap' : undefined}
            title={`${dateTime(from)}: ${perSecond(rate)}${partial ? ' so far' : ''}, ${plural(gaps, 'gap')}`}
          >
            <div
              class={partial ? 'partial' : undefined}
              style={{ height: `${rate && 100 * Math.min(1, rate / peak)}%` }}
            />
          </div>
        ))}
      </div>
    </figure>
  );
}
