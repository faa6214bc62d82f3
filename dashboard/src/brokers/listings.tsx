import type { JSX } from 'preact';
import { useQuery } from '../api/use-query.ts';
import type { QueueCountsFragment, QueuesQuery, SourcesQuery } from '../generated/graphql.ts';
import { hrefOf } from '../routes.ts';
import { Badge } from '../ui/badge.tsx';
import { count, words } from '../ui/format.ts';
import { Empty, Loaded, UnreadNodes } from '../ui/states.tsx';
import { Queues, Sources } from './queries.ts';

const MAX_SOURCES = 200;

interface Listing<Item> {
  totalCount: number;
  unreadNodes: string[];
  nodes: Item[];
}
type Queue = QueueCountsFragment & ({ addressName: string } | { vhostName: string });

const queuesOf = ({ broker }: QueuesQuery): Listing<Queue> | null | undefined =>
  broker && ('artemis' in broker ? broker.artemis : 'rabbitmq' in broker ? broker.rabbitmq : null);

const sourcesOf = ({ broker }: SourcesQuery) =>
  broker && ('addresses' in broker ? broker.addresses : 'exchanges' in broker ? broker.exchanges : null);

export function QueueTable({ broker, first, search }: { broker: string; first: number; search?: string }): JSX.Element {
  const reading = useQuery(Queues, { broker, first, search: search || null });
  return (
    <Loaded what="Queues" reading={reading} pick={queuesOf}>
      {(queues) => {
        const deepest = Math.max(1, ...queues.nodes.map(({ messageCount }) => Number(messageCount)));
        return (
          <>
            {queues.nodes[0] && (
              <table class="table queues">
                <thead>
                  <tr>
                    <th>Queue</th>
                    <th class="optional">{'addressName' in queues.nodes[0] ? 'Address' : 'Vhost'}</th>
                    <th class="number">Messages</th>
                    <td class="optional" />
                    <th class="number optional">Delivering</th>
                    <th class="number">Consumers</th>
                  </tr>
                </thead>
                <tbody>
                  {queues.nodes.map((queue) => (
                    <QueueRow key={queue.id} broker={broker} queue={queue} deepest={deepest} />
                  ))}
                </tbody>
              </table>
            )}
            <Extent listing={queues} noun="queues" search={search} />
          </>
        );
      }}
    </Loaded>
  );
}

function QueueRow({ broker, queue, deepest }: { broker: string; queue: Queue; deepest: number }): JSX.Element {
  const { name, ownership, messageCount } = queue;
  return (
    <tr>
      <td class="clip" title={name}>
        {ownership?.kind === 'TAP' ? (
          <>
            <Badge tone="ours">Tapline</Badge> buffer of{' '}
            <a href={hrefOf({ view: 'tap', name: ownership.name })}>{ownership.name}</a>
          </>
        ) : (
          name
        )}
      </td>
      <td class="clip optional">
        {'addressName' in queue ? (
          <a href={hrefOf({ view: 'routing', broker, name: queue.addressName })}>{queue.addressName}</a>
        ) : (
          queue.vhostName
        )}
      </td>
      <td class="number">{count(messageCount)}</td>
      <td class="optional">
        <div class="depth" style={{ width: `${(100 * Number(messageCount)) / deepest}%` }} />
      </td>
      <td class="number optional">{count(queue.deliveringCount)}</td>
      <td class="number">{count(queue.consumerCount)}</td>
    </tr>
  );
}

export function SourceList({ broker, title, search }: { broker: string; title: string; search: string }): JSX.Element {
  const reading = useQuery(Sources, { broker, first: MAX_SOURCES, search: search || null });
  return (
    <section class="card stack" aria-label={title}>
      <h2>{title}</h2>
      <Loaded what={title} reading={reading} pick={sourcesOf}>
        {(sources) => (
          <>
            <ul class="tiles">
              {sources.nodes.map((source) => {
                const vhost = 'vhostName' in source ? source.vhostName : undefined;
                return (
                  <li key={source.id}>
                    <a href={hrefOf({ view: 'routing', broker, name: source.name, vhost })} title={source.name}>
                      <span class="clip">{source.name || '(default)'}</span>
                      <span class="muted clip">
                        {'type' in source ? `${source.type} in ${vhost}` : source.routingTypes.map(words).join(', ')}{' '}
                        {'ownership' in source && source.ownership && <Badge tone="ours">Tapline</Badge>}
                      </span>
                    </a>
                  </li>
                );
              })}
            </ul>
            <Extent listing={sources} noun={title.toLowerCase()} search={search} />
          </>
        )}
      </Loaded>
    </section>
  );
}

/** Says how much of the whole a listing shows. */
function Extent({ listing, noun, search }: { listing: Listing<unknown>; noun: string; search?: string }): JSX.Element {
  const { nodes, totalCount, unreadNodes } = listing;
  return (
    <>
      <UnreadNodes nodes={unreadNodes} />
      {totalCount === 0 && unreadNodes.length === 0 && <Empty>No {search ? `${noun} match` : noun}.</Empty>}
      {totalCount > nodes.length && (
        <p class="muted">
          The first {nodes.length} of {count(totalCount)} {noun}.
        </p>
      )}
    </>
  );
}
