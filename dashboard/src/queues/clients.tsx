import type { ComponentChildren, JSX } from 'preact';
import { useQuery } from '../api/use-query.ts';
import { Absence, type Listing, Pager, pageNumberOf } from '../brokers/pager.tsx';
import type { ClientFactsFragment, QueueConsumersQueryVariables, TypedDocumentString } from '../generated/graphql.ts';
import { hrefOf, type Route } from '../routes.ts';
import { count, present } from '../ui/format.ts';
import { Loaded } from '../ui/states.tsx';
import { QueueBindings, QueueConsumers, QueueProducers } from './queries.ts';

const PAGE_SIZE = 10;

/** Who takes from a queue, and who sends to it. */
export function Clients({ route, isArtemis }: { route: Route<'queue'>; isArtemis: boolean }): JSX.Element {
  const { broker, vhost = '/' } = route;
  return (
    <div class="queue-clients">
      <List
        route={route}
        title="Consumers"
        query={QueueConsumers}
        pick={({ broker: of }) =>
          of && ('artemis' in of ? of.artemis : 'rabbitmq' in of ? of.rabbitmq : null)?.consumers
        }
      >
        {({ name, connection, filter, browseOnly, prefetch, deliveringCount, messagesAcknowledged }) => (
          <Client
            name={name}
            connection={connection}
            notes={present(
              browseOnly && 'only browses',
              filter && `filter ${filter}`,
              prefetch != null && `prefetch ${prefetch || 'unlimited'}`,
              deliveringCount && `${count(deliveringCount)} delivering`,
              messagesAcknowledged && `${count(messagesAcknowledged)} acknowledged`,
            )}
          />
        )}
      </List>
      <List
        route={route}
        title="Producers"
        note={
          isArtemis
            ? 'Those on its address. A producer that names an address with each message is not listed.'
            : 'RabbitMQ does not tell who sends to a queue, only which channels have published in its vhost.'
        }
        query={QueueProducers}
        pick={({ broker: of, viewer }) => {
          // A channel names no exchange, so a grant for some names is shown none.
          const isWhole = viewer.narrowing?.addresses?.includes('#') ?? true;
          return of && ('artemis' in of ? of.artemis : 'rabbitmq' in of && isWhole ? of.rabbitmq : null)?.producers;
        }}
        ifAbsent={isArtemis ? undefined : 'Unknown, since your grant covers only a part of the vhost.'}
      >
        {({ name, connection, messagesSent }) => (
          <Client name={name} connection={connection} notes={present(messagesSent && `${count(messagesSent)} sent`)} />
        )}
      </List>
      {!isArtemis && (
        <List
          route={route}
          title="Bindings"
          query={QueueBindings}
          pick={({ broker: of }) => (of && 'queue' in of ? of.queue?.bindings : null)}
        >
          {({ sourceName, routingKey }) => (
            <p>
              <a href={hrefOf({ view: 'routing', broker, vhost, name: sourceName })}>{sourceName || '(default)'}</a>{' '}
              <code>{routingKey}</code>
            </p>
          )}
        </List>
      )}
    </div>
  );
}

interface ListProps<Data, Item> {
  route: Route<'queue'>;
  title: string;
  note?: string;
  ifAbsent?: string;
  query: TypedDocumentString<Data, QueueConsumersQueryVariables>;
  pick(data: Data): Listing<Item> | null | undefined;
  children(item: Item): ComponentChildren;
}

function List<Data, Item extends { id: string }>(props: ListProps<Data, Item>): JSX.Element {
  const { route, title, note, query, pick, ifAbsent, children } = props;
  const [{ broker, name, vhost = '/' }, noun] = [route, title.toLowerCase()];
  const page = pageNumberOf(route[noun]);
  const range = { first: PAGE_SIZE, skip: (page - 1) * PAGE_SIZE };
  const reading = useQuery(query, { broker, name, vhost, ...range }, { keep: true });
  return (
    <section class="card stack" aria-label={title}>
      <h2>{title}</h2>
      {note && <p class="muted">{note}</p>}
      <Loaded what={title} reading={reading} pick={pick} ifAbsent={ifAbsent}>
        {(listing) => (
          <>
            <Pager noun={noun} param={noun} page={page} size={PAGE_SIZE} total={listing.totalCount} />
            <ul class="queue-list">
              {listing.nodes.map((item) => (
                <li key={item.id}>{children(item)}</li>
              ))}
            </ul>
            <Absence listing={listing} noun={noun} />
          </>
        )}
      </Loaded>
    </section>
  );
}

interface ClientProps {
  name: string;
  connection?: ClientFactsFragment | null;
  notes: string[];
}

function Client({ name, connection, notes }: ClientProps): JSX.Element {
  const { clientId, user, remoteAddress, protocol } = connection ?? {};
  return (
    <>
      <p title={name}>{present(clientId, user, remoteAddress).join(' · ') || name}</p>
      <p class="muted">{present(protocol, ...notes).join(' · ')}</p>
    </>
  );
}
