import { type Place, whole } from '../../../model/place.ts';
import type { ResourceKind } from '../../../port/vendor.ts';
import type { OwnedBinding, OwnedEnd, OwnedExchange, OwnedPolicy, OwnedQueue, RabbitRouting } from './model.ts';
import { awaited, partsOfName } from './model.ts';

const common = {
  role: 'operator',
  nameField: 'name',
  adoptedWith: '`adopt: true`',
  isRemovalChecked: true,
  driftNotice: (): string =>
    'stays on the broker, over restarts, until it is removed or what it depends on is deleted. Unless your definitions file has it, a broker built from that file will lack it.',
} as const;

function bindingKind(list: string, mutation: string) {
  return {
    ...common,
    inFile: {
      list,
      mutation,
      input: ({ spec: { vhost, source, destination, routingKey, arguments: args } }) => ({
        ...(vhost !== '/' && { vhost }),
        ...{ source, destination },
        ...(routingKey && { routingKey }),
        ...(Object.keys(args).length > 0 && { arguments: args }),
      }),
    },
    place: ({ broker, spec }) => ({ broker, vhost: spec.vhost, names: [spec.source, spec.destination] }),
    placeOfName(broker, name) {
      const [vhost = '', ...names] = partsOfName(name);
      return { broker, vhost, names: names.slice(0, 2) };
    },
  } satisfies Partial<ResourceKind<OwnedBinding>>;
}

const exchangeBinding: ResourceKind<OwnedBinding> = {
  ...bindingKind('exchangeBindings', 'installExchangeBinding'),
  description: 'A RabbitMQ binding from one exchange to another, named `vhost/source/destination/key`.',
  typeName: 'OwnedExchangeBinding',
  removalOrder: -1,
};

const queueBinding: ResourceKind<OwnedBinding> = {
  ...bindingKind('bindings', 'installBinding'),
  description: 'A RabbitMQ binding from an exchange to a queue, named `vhost/source/destination/key`.',
  typeName: 'OwnedQueueBinding',
  removalOrder: 1,
  outlivesTapline: true,
  provides: ({ spec: { vhost, source, routingKey } }) => [
    awaited.binding(vhost, source),
    awaited.binding(vhost, source, routingKey),
  ],
};

/** `onward` is the argument that names an exchange to which it passes messages. */
function endKind(onward: string) {
  const placeOfName = (broker: string, recordName: string): Place => {
    const [vhost = '', name = ''] = partsOfName(recordName);
    return { broker, vhost, names: [name] };
  };
  return {
    ...common,
    outlivesTapline: true,
    placeOfName,
    place: ({ broker, name }) => placeOfName(broker, name),
    reaches({ broker, spec: { vhost, arguments: args } }) {
      if (args[onward] === undefined) return [];
      const name = String(args[onward]);
      // The default exchange leads to every queue.
      const place = name === '' || name === 'amq.default' ? whole(broker, vhost) : { broker, vhost, names: [name] };
      return [[place, `the ${onward} ${JSON.stringify(name)}`]];
    },
    driftNotice: ({ spec: { durable, autoDelete } }) =>
      durable && !autoDelete
        ? common.driftNotice()
        : 'is temporary. Once the broker has deleted it, it comes back only with `onDrift: REPAIR`.',
  } satisfies Partial<ResourceKind<OwnedEnd>>;
}

function endInput({
  vhost,
  name,
  type,
  durable,
  autoDelete,
  arguments: args,
}: OwnedEnd['spec']): Record<string, unknown> {
  return {
    ...(vhost !== '/' && { vhost }),
    name,
    ...(type && type !== 'direct' && { type }),
    ...(!durable && { durable }),
    ...(autoDelete && { autoDelete }),
    ...(Object.keys(args).length > 0 && { arguments: args }),
  };
}

const queue: ResourceKind<OwnedQueue> = {
  ...endKind('x-dead-letter-exchange'),
  description: 'A RabbitMQ queue, named `vhost/name`.',
  typeName: 'OwnedRabbitMQQueue',
  removalOrder: 4,
  inFile: { list: 'queues', mutation: 'installQueue', input: ({ spec }) => endInput(spec) },
  provides: ({ spec }) => [awaited.queue(spec.vhost, spec.name)],
};

const exchange: ResourceKind<OwnedExchange> = {
  ...endKind('alternate-exchange'),
  description: 'A RabbitMQ exchange. One that is declared is named `vhost/name`.',
  typeName: 'OwnedExchange',
  removalOrder: 5,
  inFile: {
    list: 'exchanges',
    mutation: 'installExchange',
    input: ({ spec }) => ({ ...endInput(spec), ...(spec.internal && { internal: true }) }),
  },
  provides: ({ spec }) => [awaited.exchange(spec.vhost, spec.name)],
};

const policy: ResourceKind<OwnedPolicy> = {
  ...common,
  description: 'A RabbitMQ policy, named `vhost/name`.',
  typeName: 'OwnedPolicy',
  removalOrder: 10,
  inFile: {
    list: 'policies',
    mutation: 'installPolicy',
    input: ({ spec: { vhost, policy, pattern, definition, applyTo, priority } }) => ({
      ...(vhost !== '/' && { vhost }),
      ...{ name: policy, pattern, definition },
      ...(applyTo !== 'ALL' && { applyTo }),
      ...(priority !== 0 && { priority }),
    }),
  },
  // No regular expression is known to stay within an address pattern.
  place: ({ broker, spec }) => whole(broker, spec.vhost),
  placeOfName: (broker, name) => whole(broker, partsOfName(name)[0]),
};

export const resourceKinds: Record<RabbitRouting['kind'], ResourceKind> = {
  EXCHANGE_BINDING: exchangeBinding,
  POLICY: policy,
  EXCHANGE: exchange,
  RABBITMQ_QUEUE: queue,
  QUEUE_BINDING: queueBinding,
};
