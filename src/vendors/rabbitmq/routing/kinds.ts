import { whole } from '../../../model/place.ts';
import type { ResourceKind } from '../../../port/vendor.ts';
import { type OwnedExchangeBinding, type OwnedPolicy, partsOfName, type RabbitRouting } from './model.ts';

const common = {
  role: 'operator',
  nameField: 'name',
  adoptedWith: '`adopt: true`',
  isRemovalChecked: true,
  driftNotice: (): string =>
    'stays on the broker, over restarts, until it is removed or what it depends on is deleted. Unless your definitions file has it, a broker built from that file will lack it.',
} as const;

const binding: ResourceKind<OwnedExchangeBinding> = {
  ...common,
  description: 'A RabbitMQ binding from one exchange to another, named `vhost/source/destination/key`.',
  typeName: 'OwnedExchangeBinding',
  removalOrder: -1,
  inFile: {
    list: 'exchangeBindings',
    mutation: 'installExchangeBinding',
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

export const resourceKinds: Record<RabbitRouting['kind'], ResourceKind> = { EXCHANGE_BINDING: binding, POLICY: policy };
