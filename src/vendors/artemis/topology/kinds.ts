import { isDeepStrictEqual } from 'node:util';
import { formatDuration } from '../../../model/duration.ts';
import { Failure } from '../../../model/failure.ts';
import { whole } from '../../../model/place.ts';
import type { ResourceKind } from '../../../port/vendor.ts';
import { driftNotice } from '../drift-notice.ts';
import { onArtemis } from '../places.ts';
import {
  ADDRESS_DEFAULTS,
  awaited,
  BRIDGE_DEFAULTS,
  type OwnedAddress,
  type OwnedBridge,
  type OwnedQueue,
  queueDefaults,
  type Topology,
} from './model.ts';

function departures({ name, spec }: Pick<Topology, 'name' | 'spec'>, defaults: object): Record<string, unknown> {
  const usual: Record<string, unknown> = { ...defaults, onDrift: spec.onDrift };
  return Object.fromEntries(
    Object.entries({ name, ...spec }).filter(([key, value]) => !isDeepStrictEqual(value, usual[key])),
  );
}

const common = {
  role: 'operator',
  nameField: 'name',
  adoptedWith: '`adopt: true`',
  outlivesTapline: true,
  driftNotice,
  file: {
    whyNotIn(): never {
      const message = 'Tapline does not read addresses, queues or bridges in a file. Release it without `brokerXml`.';
      throw new Failure('UNSUPPORTED', message, { field: 'brokerXml' });
    },
    isHidden: false,
  },
} as const;

const address: ResourceKind<OwnedAddress> = {
  ...common,
  description: 'An Artemis address.',
  typeName: 'OwnedAddress',
  removalOrder: 5,
  isRemovalChecked: true,
  inFile: { list: 'addresses', mutation: 'installAddress', input: (each) => departures(each, ADDRESS_DEFAULTS) },
  provides: ({ name, spec: { routingTypes } }) => [
    ...[undefined, ...routingTypes].map((type) => awaited.address(name, type)),
    ...(routingTypes.includes('MULTICAST') ? [undefined, ...routingTypes] : []).map((type) =>
      awaited.target(name, type),
    ),
  ],
  place: ({ broker, name }) => onArtemis(broker, name),
  placeOfName: onArtemis,
};

const queue: ResourceKind<OwnedQueue> = {
  ...common,
  description: 'An Artemis queue.',
  typeName: 'OwnedArtemisQueue',
  removalOrder: 4,
  isRemovalChecked: true,
  inFile: { list: 'queues', mutation: 'installQueue', input: (each) => departures(each, queueDefaults(each.name)) },
  // Not the address with its type: a queue would then answer its own hazard of adding that type.
  provides: ({ name, spec }) => [
    awaited.queue(name),
    awaited.address(spec.address),
    awaited.target(spec.address),
    awaited.target(spec.address, spec.routingType),
  ],
  place: ({ broker, spec }) => onArtemis(broker, spec.address),
  placeOfName: (broker) => onArtemis(broker),
};

const bridge: ResourceKind<OwnedBridge> = {
  ...common,
  description: 'An Artemis core bridge.',
  typeName: 'OwnedBridge',
  removalOrder: -3,
  inFile: {
    list: 'bridges',
    mutation: 'installBridge',
    input(each) {
      const input = departures(each, BRIDGE_DEFAULTS);
      for (const key of ['retryInterval', 'maxRetryInterval'] as const)
        if (key in input) input[key] = formatDuration(each.spec[key]);
      return input;
    },
  },
  // It takes messages off the broker with a login of the gateway's, which no grant of some addresses covers.
  place: ({ broker }) => whole(broker),
  placeOfName: (broker) => whole(broker),
};

export const topologyKinds: Record<Topology['kind'], ResourceKind> = {
  ADDRESS: address,
  ARTEMIS_QUEUE: queue,
  BRIDGE: bridge,
};
