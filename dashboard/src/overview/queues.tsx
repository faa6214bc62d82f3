import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { WaitingFragment, WaitingQueuesQuery } from '../generated/graphql.ts';
import { count, plural } from '../ui/format.ts';
import { Time } from '../ui/time.tsx';
import { type Low, nextLow } from './growth.ts';
import { Item, RECENT_MS, Unchecked } from './item.tsx';

const WaitingQueues = graphql(`
  query WaitingQueues($broker: String!) {
    broker(name: $broker) {
      ... on ArtemisBroker {
        artemis: queues(first: 100, sortBy: MESSAGE_COUNT, direction: DESC, filter: { minMessageCount: 1, internal: false }) {
          totalCount unreadNodes
          nodes { ...Waiting }
        }
      }
      ... on RabbitMQBroker {
        rabbitmq: queues(first: 100, sortBy: MESSAGE_COUNT, direction: DESC, filter: { minMessageCount: 1 }) {
          totalCount unreadNodes
          nodes { ...Waiting vhost: vhostName }
        }
      }
    }
  }
  fragment Waiting on Queue { id name messageCount consumerCount takesDeadLetters ownership { kind } }
`);

const MAX_SHOWN = 10;

type Waiting = WaitingFragment & { vhost?: string };

interface Listing {
  totalCount: number;
  unreadNodes: string[];
  nodes: Waiting[];
}

function listingOf({ broker }: WaitingQueuesQuery): Listing | null | undefined {
  if (broker && 'artemis' in broker) return broker.artemis;
  return broker && 'rabbitmq' in broker ? broker.rabbitmq : undefined;
}

/** Updates the lows that this browser keeps of a broker's dead-letter queues. One that is not listed was emptied. */
function trackLows(broker: string, queues: readonly Waiting[]): Record<string, Low> {
  const key = `tapline:lows:${location.pathname}:${broker}`;
  const before: Record<string, Low> = JSON.parse(localStorage.getItem(key) ?? '{}');
  const lows = Object.fromEntries(
    queues
      .filter(({ id, takesDeadLetters }) => takesDeadLetters ?? id in before)
      .map(({ id, messageCount }) => [id, nextLow(before[id], Number(messageCount), Date.now(), RECENT_MS)]),
  );
  localStorage.setItem(key, JSON.stringify(lows));
  return lows;
}

/** Dead letters, and messages that nobody consumes. */
export function QueueItems({ broker }: { broker: string }): JSX.Element {
  const reading = useQuery(WaitingQueues, { broker }, { everyMs: 30_000 });
  const listing = useMemo(() => reading.data && listingOf(reading.data), [reading.data]);
  const lows = useMemo(() => (listing ? trackLows(broker, listing.nodes) : {}), [listing]);
  const found = (listing?.nodes ?? [])
    .filter(
      ({ ownership, takesDeadLetters, consumerCount }) =>
        ownership?.kind !== 'TAP' && (takesDeadLetters || consumerCount === '0'),
    )
    .toSorted((a, b) => Number(b.takesDeadLetters) - Number(a.takesDeadLetters));
  const unread = listing?.unreadNodes.join(', ');
  const problem =
    reading.problem ??
    (unread ? { code: 'BROKER_UNREACHABLE' as const, message: `Could not read ${unread} in full.` } : undefined);
  const left = listing ? listing.totalCount - listing.nodes.length + Math.max(0, found.length - MAX_SHOWN) : 0;
  return (
    <>
      {found.slice(0, MAX_SHOWN).map(({ id, name, vhost, messageCount, takesDeadLetters }) => {
        const low = lows[id];
        const growth = low ? Number(messageCount) - low.depth : 0;
        const label = growth > 0 ? 'growing' : takesDeadLetters ? 'dead letters' : 'no consumer';
        return (
          <Item
            key={id}
            label={label}
            tone={growth > 0 ? 'bad' : 'warn'}
            subject={`queue ${name} on ${broker}`}
            to={{ view: 'queue', broker, name, vhost }}
          >
            holds {plural(messageCount ?? 0, takesDeadLetters ? 'dead letter' : 'message')}
            {low && growth > 0 && (
              <>
                , {count(growth)} more than at <Time at={new Date(low.at)} />
              </>
            )}
            .
          </Item>
        );
      })}
      <Unchecked what={`Queues with messages on ${broker}`} reading={{ ...reading, problem }} left={left} />
    </>
  );
}
