import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { WaitingQueuesQuery } from '../generated/graphql.ts';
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
          nodes { ...Waiting addressName address { settings { deadLetterAddress } } }
        }
      }
      ... on RabbitMQBroker {
        rabbitmq: queues(first: 100, sortBy: MESSAGE_COUNT, direction: DESC, filter: { minMessageCount: 1 }) {
          totalCount unreadNodes
          nodes { ...Waiting vhostName bindings(first: 20) { nodes { sourceName } } }
        }
        sources: queues(first: 1000) { nodes { vhostName arguments effectivePolicy } }
      }
    }
  }
  fragment Waiting on Queue { id name messageCount consumerCount ownership { kind } }
`);

const MAX_SHOWN = 10;

interface Waiting {
  id: string;
  name: string;
  vhost?: string;
  messageCount?: string | null;
  consumerCount?: string | null;
  ownership?: { kind: string } | null;
  isDeadLetter: boolean;
}

interface Listing {
  totalCount: number;
  unreadNodes: string[];
  nodes: Waiting[];
}

/** A queue holds dead letters if the broker's configuration sends them there, whatever its name. */
function listingOf({ broker }: WaitingQueuesQuery): Listing | undefined {
  if (broker && 'artemis' in broker && broker.artemis) {
    const { nodes } = broker.artemis;
    const targets = new Set(nodes.map(({ address }) => address?.settings?.deadLetterAddress));
    return {
      ...broker.artemis,
      nodes: nodes.map((queue) => ({ ...queue, isDeadLetter: targets.has(queue.addressName) })),
    };
  }
  if (!broker || !('rabbitmq' in broker) || !broker.rabbitmq) return;
  const targets = new Set(
    broker.sources?.nodes.map((queue) => {
      const [given, policy] = [queue.arguments, queue.effectivePolicy] as (Record<string, unknown> | null)[];
      const [exchange, key] = ['dead-letter-exchange', 'dead-letter-routing-key'].map(
        (name) => given?.[`x-${name}`] ?? policy?.[name],
      );
      return JSON.stringify([queue.vhostName, exchange, exchange === '' ? key : null]);
    }),
  );
  const nodes = broker.rabbitmq.nodes.map(({ vhostName: vhost, bindings, ...queue }) => {
    const ways = [['', queue.name], ...(bindings?.nodes ?? []).map(({ sourceName }) => [sourceName || null, null])];
    return {
      ...queue,
      vhost,
      isDeadLetter: ways.some((way) => way[0] !== null && targets.has(JSON.stringify([vhost, ...way]))),
    };
  });
  return { ...broker.rabbitmq, nodes };
}

/** Updates the lows that this browser keeps of a broker's dead-letter queues. One that is not listed was emptied. */
function trackLows(broker: string, queues: readonly Waiting[]): Record<string, Low> {
  const key = `tapline:lows:${location.pathname}:${broker}`;
  const before: Record<string, Low> = JSON.parse(localStorage.getItem(key) ?? '{}');
  const lows = Object.fromEntries(
    queues
      .filter((queue) => queue.isDeadLetter)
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
      ({ ownership, isDeadLetter, consumerCount }) =>
        ownership?.kind !== 'TAP' && (isDeadLetter || consumerCount === '0'),
    )
    .toSorted((a, b) => Number(b.isDeadLetter) - Number(a.isDeadLetter));
  const unread = listing?.unreadNodes.join(', ');
  const problem =
    reading.problem ??
    (unread ? { code: 'BROKER_UNREACHABLE' as const, message: `Could not read ${unread} in full.` } : undefined);
  const left = listing ? listing.totalCount - listing.nodes.length + Math.max(0, found.length - MAX_SHOWN) : 0;
  return (
    <>
      {found.slice(0, MAX_SHOWN).map(({ id, name, vhost, messageCount, isDeadLetter }) => {
        const low = lows[id];
        const growth = low ? Number(messageCount) - low.depth : 0;
        const label = growth > 0 ? 'growing' : isDeadLetter ? 'dead letters' : 'no consumer';
        return (
          <Item
            key={id}
            label={label}
            tone={growth > 0 ? 'bad' : 'warn'}
            subject={`queue ${name} on ${broker}`}
            to={{ view: 'queue', broker, name, vhost }}
          >
            holds {plural(messageCount ?? 0, isDeadLetter ? 'dead letter' : 'message')}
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
