import type { BrokerReading, WatchedQueue } from './broker-watch.ts';

export type Sample = [labels: Record<string, string>, value: number];
type Series = [name: string, help: string, samples: Sample[]];

/** What is not known has no sample. */
function known(labels: Sample[0], value: number | null): Sample[] {
  return value === null ? [] : [[labels, value]];
}

export function brokerSeries(readings: readonly BrokerReading[]): Series[] {
  const nodes = readings.flatMap(({ broker, nodes }) =>
    nodes.map(({ name, health }): Sample => [{ broker, node: name }, Number(health.state === 'UP')]),
  );
  const watched = readings.flatMap(({ broker, queues }) => (queues ? [{ broker, ...queues }] : []));
  // To Prometheus an empty label is none.
  const ofQueues = (figure: (queue: WatchedQueue) => number | null): Sample[] =>
    watched.flatMap(({ broker, queues }) =>
      queues.flatMap((each) => {
        const { node, vhost, name: queue, isDeadLetter } = each;
        const labels = { broker, node: node ?? '', vhost: vhost ?? '', queue, dead_letter: String(isDeadLetter) };
        return known(labels, figure(each));
      }),
    );
  return [
    ['broker_node_up', "Whether the node's management endpoint answers and, on RabbitMQ, its AMQP port too.", nodes],
    [
      'queues_up',
      'Whether all the queues that the configuration picks could be read.',
      watched.map(({ broker, isWhole }) => [{ broker }, Number(isWhole)]),
    ],
    [
      'queues_omitted',
      'Queues that the configuration picks, and that are left out for being beyond maxQueues.',
      watched.flatMap(({ broker, omitted }) => known({ broker }, omitted)),
    ],
    ['queue_messages', 'Messages in the queue, those in delivery included.', ofQueues((each) => each.messages)],
    ['queue_consumers', "The queue's consumers.", ofQueues((each) => each.consumers)],
    [
      'queue_oldest_message_age_seconds',
      'How long ago the message at the head of the queue was sent, by its own timestamp.',
      ofQueues((each) => each.ageSeconds),
    ],
  ];
}
