import type { Vendor } from '../../port/vendor.ts';
import { rabbitBroker } from './broker.ts';
import { config, type RabbitSettings } from './config.ts';
import { rabbitFormat } from './definitions/facet.ts';
import { diagnoseRabbitMq } from './doctor/checks.ts';
import { HAZARDS } from './hazard-codes.ts';
import { resourceKinds } from './routing/kinds.ts';
import type { RabbitRouting } from './routing/model.ts';
import { destination, type RabbitDestination } from './sending/destination.ts';
import { type RabbitSource, tapSource } from './taps/spec.ts';

declare module '../../model/vendor-types.ts' {
  interface VendorTypes {
    rabbitmq: {
      hazard: keyof typeof HAZARDS;
      objectKind: 'BINDING' | 'TRACING';
      resource: RabbitRouting;
      tapSource: RabbitSource;
      destination: RabbitDestination;
    };
  }
}

export const rabbitmq: Vendor<RabbitSettings> = {
  kind: 'rabbitmq',
  name: 'RabbitMQ',
  product: 'RabbitMQ',
  typeName: 'RabbitMQBroker',
  config,
  connect: rabbitBroker,
  diagnose: diagnoseRabbitMq,
  hazards: HAZARDS,
  oneOffHazards: ['EXCHANGE_RECREATED', 'EXCHANGE_IN_USE', 'BINDINGS_LOST'],
  objectKinds: {
    BINDING: "A RabbitMQ binding of a tap's.",
    TRACING:
      "A RabbitMQ vhost's tracing on one node, which Tapline switched on. An exchange of this name records that.",
  },
  resourceKinds,
  tapSource,
  destination,
  grants: { hasVhosts: true, ownHazards: [], addressFields: [] },
  backupFormat: rabbitFormat,
  loadApi: () => import('./graphql/index.ts'),
};
