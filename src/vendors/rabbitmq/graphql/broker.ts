import { BrokerType } from '../../../graphql/brokers/broker.ts';
import { builder } from '../../../graphql/builder.ts';
import { Node } from '../../../graphql/node.ts';
import type { Broker } from '../../../port/broker.ts';

export const RabbitMQBroker = builder
  .objectRef<Broker>('RabbitMQBroker')
  .implement({ description: 'A RabbitMQ broker or cluster.', interfaces: [Node, BrokerType] });
