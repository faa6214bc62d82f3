import type { ComponentChildren, JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { type Reading, useQuery } from '../api/use-query.ts';
import type { QueueCountsFragment, QueuesQuery } from '../generated/graphql.ts';
import { hrefOf } from '../routes.ts';
import { Badge } from '../ui/badge.tsx';
import { count } from '../ui/format.ts';
import { Loaded } from '../ui/states.tsx';
import { Absence, type Listing, Pager } from './pager.tsx';
import { Queues } from './queries.ts';
import { COLUMNS, Heading, type Sorting, sortingOf } from './sorting.tsx';
import { useStill } from './use-still.ts';
import './listings.css';

const PAGE_SIZE = 50;

type Queue = QueueCountsFragment & ({ addressName: string; paused: boolean } | { vhostName: string });

export const queuesOf = ({ broker }: QueuesQuery): Listing<Queue> | null | undefined =>
  broker && ('artemis' in broker ? broker.artemis : 'rabbitmq' in broker ? broker.rabbitmq : null);

function useQueues(
  range: { broker: string; first: number; skip?: number; search?: string },
  { column, direction }: Sorting,
): Reading<QueuesQuery> {
  const { sortBy } = COLUMNS[column];
  return useStill(useQuery(Queues, { ...range, direction, artemisSort: sortBy, rabbitmqSort: sortBy }, { keep: true }));
}

/** A broker's deepest queues. */
export function QueueTable({ broker, first }: { broker: string; first: number }): JSX.Element {
  const reading = useQueues({ broker, first }, sortingOf());
  return (
    <Loaded what="Queues" reading={reading} pick={queuesOf}>
      {(queues) => (
        <>
          <Rows broker={broker} queues={queues.nodes} />
          <Absence listing={queues} noun="queues" />
          {queues.totalCount > first && (
            <p class="muted">
              The deepest {first} of{' '}
              <a href={hrefOf({ view: 'broker', name: broker })}>{count(queues.totalCount)} queues</a>.
            </p>
          )}
        </>
      )}
    </Loaded>
  );
}

interface ListProps {
  broker: string;
  search: string;
  sorting: Sorting;
  page: number;
}

/** All of a broker's queues, a page at a time. */
export function QueueList({ broker, search, sorting, page }: ListProps): JSX.Element {
  const reading = useQueues({ broker, search, first: PAGE_SIZE, skip: (page - 1) * PAGE_SIZE }, sorting);
  return (
    <section class="card stack listing" aria-label="Queues" aria-busy={reading.isOutdated}>
      <h2>Queues</h2>
      <Loaded what="Queues" reading={reading} pick={queuesOf}>
        {(queues) => (
          <>
            <Pager noun="queues" param="page" page={page} size={PAGE_SIZE} total={queues.totalCount} />
            <Rows broker={broker} queues={queues.nodes} sorting={sorting} />
            <Absence listing={queues} noun="queues" search={search} />
          </>
        )}
      </Loaded>
    </section>
  );
}

function Rows({ broker, queues, sorting }: { broker: string; queues: Queue[]; sorting?: Sorting }): JSX.Element | null {
  // They stay as they are while the next page is on its way.
  const rows = useMemo(() => {
    const deepest = Math.max(1, ...queues.map(({ messageCount }) => Number(messageCount)));
    return queues.map((queue) => <Row key={queue.id} broker={broker} queue={queue} deepest={deepest} />);
  }, [broker, queues]);
  if (!queues[0]) return null;
  return (
    <table class="table queues">
      <thead>
        <tr>
          <Heading column="name" sorting={sorting} />
          <th class="optional">{'addressName' in queues[0] ? 'Address' : 'Vhost'}</th>
          <Heading column="messages" sorting={sorting} />
          <td class="optional bar" />
          <Heading column="delivering" sorting={sorting} />
          <Heading column="consumers" sorting={sorting} />
        </tr>
      </thead>
      <tbody>{rows}</tbody>
    </table>
  );
}

/** A long name is never cut, as names often differ only at the end. It breaks between its parts. */
const breakable = (name: string): ComponentChildren =>
  name.split(/(?<=[._:/])/).flatMap((part, index) => [index > 0 && <wbr key={index} />, part]);

function Row({ broker, queue, deepest }: { broker: string; queue: Queue; deepest: number }): JSX.Element {
  const { name, ownership, messageCount } = queue;
  const vhost = 'vhostName' in queue ? queue.vhostName : undefined;
  return (
    <tr>
      <td data-vhost={vhost === '/' ? undefined : vhost}>
        {ownership?.kind === 'TAP' ? (
          <span title={name}>
            <Badge tone="ours">Tapline</Badge> buffer of{' '}
            <a href={hrefOf({ view: 'tap', name: ownership.name })}>{ownership.name}</a>
          </span>
        ) : (
          <a href={hrefOf({ view: 'queue', broker, vhost, name })}>{breakable(name)}</a>
        )}{' '}
        {'paused' in queue && queue.paused && <Badge tone="warn">paused</Badge>}
      </td>
      <td class="clip optional" title={'addressName' in queue ? queue.addressName : vhost}>
        {'addressName' in queue ? (
          <a href={hrefOf({ view: 'routing', broker, name: queue.addressName })}>{queue.addressName}</a>
        ) : (
          vhost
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
