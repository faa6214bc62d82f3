import type { Vendor } from '../../port/vendor.ts';
import { rabbitBroker } from './broker.ts';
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
      objectKind: 'EXCHANGE' | 'BINDING';
      resource: RabbitRouting;
      tapSource: RabbitSource;
      destination: RabbitDestination;
    };
  }
}

export const rabbitmq: Vendor = {
  kind: 'rabbitmq',
  name: 'RabbitMQ',
  product: 'RabbitMQ',
  typeName: 'RabbitMQBroker',
  config: {
    keys: {},
    stock: { management: 'http://127.0.0.1:15672', amqp: 'amqp://127.0.0.1:5672' },
    advice: {
      user: `## The user needs a tag, and permissions on tap queues and on each exchange to tap:
    ##   rabbitmqctl set_user_tags NAME monitoring
    ##   rabbitmqctl set_permissions -p / NAME '^tapline\\.' '^tapline\\.' '^(tapline\\.|EXCHANGE$)'
    ## Policies also need the tag policymaker, and restores administrator.`,
      nodes: 'if it is a cluster',
      keys: '',
    },
  },
  connect: rabbitBroker,
  diagnose: diagnoseRabbitMq,
  hazards: HAZARDS,
  objectKinds: { EXCHANGE: 'A RabbitMQ exchange.', BINDING: 'A RabbitMQ binding.' },
  resourceKinds,
  tapSource,
  destination,
  grants: { hasVhosts: true, ownHazards: [], addressFields: [] },
  backupFormat: rabbitFormat,
  loadApi: () => import('./graphql/index.ts'),
};
