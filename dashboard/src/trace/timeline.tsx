import type { JSX } from 'preact';
import { graphql } from '../generated/gql.ts';
import type { HopFragment } from '../generated/graphql.ts';
import { hrefOf } from '../routes.ts';
import { messageRowOf } from '../tail/rows.ts';
import { Badge } from '../ui/badge.tsx';
import { plural, present } from '../ui/format.ts';
import { Time } from '../ui/time.tsx';
import { clockFor, elapsed } from './hops.ts';

graphql(`fragment Hop on CapturedMessage { ...MessageLine tap { name } address sentAt subject messageId }`);

export function Timeline({ hops }: { hops: readonly HopFragment[] }): JSX.Element {
  const clock = clockFor(hops);
  const timed = hops.map((hop) => ({ hop, at: Date.parse(hop[clock] as string) })).sort((a, b) => a.at - b.at);
  const [start, end] = [timed[0]?.at ?? 0, timed.at(-1)?.at ?? 0];
  const share = (ms: number): string => `${(100 * ms) / (end - start || 1)}%`;
  return (
    <section class="card stack" aria-label="Timeline">
      <header class="row">
        <h2>
          {plural(hops.length, 'hop')}
          {hops.length > 1 && ` in ${elapsed(end - start)}`}
        </h2>
        <span class="muted">
          {clock === 'sentAt' ? "By the producers' clocks, since copies were stored late" : 'By the time of capture'}
        </span>
      </header>
      <ol class="hops">
        {timed.map(({ hop, at }, index) => {
          const { tap, cursor, address, subject, messageId } = hop;
          const { preview, marks } = messageRowOf(hop);
          const previous = timed[index - 1]?.at ?? at;
          return (
            <li key={cursor}>
              <div class="row">
                <a href={hrefOf({ view: 'message', name: tap.name, cursor })}>{tap.name}</a>
                <span class="muted grow">{present(address, subject, messageId).join(' · ')}</span>
                {marks.map((mark) => (
                  <Badge key={mark} tone="warn">
                    {mark}
                  </Badge>
                ))}
              </div>
              <div class="row muted">
                <Time at={new Date(at)} isPrecise />
                {index > 0 && <span>+{elapsed(at - previous)}</span>}
              </div>
              <code class="clip">{preview}</code>
              <div class="track" aria-hidden="true">
                <div style={{ marginLeft: share(previous - start), width: share(at - previous) }} />
              </div>
            </li>
          );
        })}
      </ol>
    </section>
  );
}
