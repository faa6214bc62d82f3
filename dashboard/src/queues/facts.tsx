import type { JSX } from 'preact';
import type { QueueFactsQuery } from '../generated/graphql.ts';
import { hrefOf } from '../routes.ts';
import { Badge } from '../ui/badge.tsx';
import { count, present, words } from '../ui/format.ts';
import { UnreadNodes } from '../ui/states.tsx';

type Broker = NonNullable<QueueFactsQuery['broker']>;
export type ArtemisQueue = NonNullable<Extract<Broker, { __typename?: 'ArtemisBroker' }>['artemis']>;
export type Queue = ArtemisQueue | NonNullable<Extract<Broker, { __typename?: 'RabbitMQBroker' }>['rabbitmq']>;

export const queueOf = ({ broker }: QueueFactsQuery): Queue | null | undefined =>
  broker && ('artemis' in broker ? broker.artemis : 'rabbitmq' in broker ? broker.rabbitmq : null);

function troubleOf(queue: Queue): string | false {
  if ('vhostName' in queue) return queue.state != null && !['running', 'idle'].includes(queue.state) && queue.state;
  const paused = queue.perNode.filter((each) => each.paused).map(({ node }) => node);
  return paused.length > 0 && (paused.length === queue.perNode.length ? 'paused' : `paused on ${paused.join(', ')}`);
}

export function Traits({ queue }: { queue: Queue }): JSX.Element {
  const trouble = troubleOf(queue);
  return (
    <>
      {trouble && <Badge tone="warn">{trouble}</Badge>}
      {queue.ownership && <Badge tone="ours">Tapline</Badge>}
    </>
  );
}

function figuresOf(queue: Queue): Record<string, string | null | undefined> {
  const common = { Messages: queue.messageCount, Delivering: queue.deliveringCount, Consumers: queue.consumerCount };
  if ('vhostName' in queue) return { ...common, Ready: queue.readyCount };
  const { scheduledCount, messagesAdded, messagesAcknowledged, messagesKilled } = queue;
  return {
    ...common,
    Scheduled: scheduledCount,
    Added: messagesAdded,
    Acknowledged: messagesAcknowledged,
    Killed: messagesKilled,
  };
}

export function Facts({ broker, queue }: { broker: string; queue: Queue }): JSX.Element {
  const durability = queue.durable ? 'durable' : 'not durable';
  return (
    <section class="card stack" aria-label="Depth">
      <dl class="queue-figures">
        {Object.entries(figuresOf(queue)).map(([title, value]) => (
          <div key={title}>
            <dt>{title}</dt>
            <dd>{count(value)}</dd>
          </div>
        ))}
      </dl>
      <UnreadNodes nodes={queue.unreadNodes} />
      {'addressName' in queue ? (
        <p class="muted">
          {words(queue.routingType)} · {durability} · on address{' '}
          <a href={hrefOf({ view: 'routing', broker, name: queue.addressName })}>{queue.addressName}</a>
          {queue.filter && (
            <>
              {' '}
              · takes only <code>{queue.filter}</code>
            </>
          )}
        </p>
      ) : (
        <p class="muted">
          {present(queue.type, durability, queue.policyName && `policy ${queue.policyName}`).join(' · ')} · RabbitMQ's
          counts are some seconds behind
        </p>
      )}
    </section>
  );
}
