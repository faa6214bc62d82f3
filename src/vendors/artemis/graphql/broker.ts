import { BrokerType } from '../../../graphql/brokers/broker.ts';
import { builder } from '../../../graphql/builder.ts';
import { Node } from '../../../graphql/node.ts';
import type { Broker } from '../../../port/broker.ts';

export const ArtemisBroker = builder
  .objectRef<Broker>('ArtemisBroker')
  .implement({ description: 'An Apache Artemis broker.', interfaces: [Node, BrokerType] });
