import { builder } from '../../../graphql/builder.ts';
import { destinationInput } from '../../../graphql/queues/send.ts';

const RabbitDestination = builder.inputType('RabbitMQDestinationInput', {
  description: 'A RabbitMQ exchange.',
  fields: (t) => ({
    vhost: t.string({ description: 'Its vhost; `/` unless given.' }),
    exchange: t.string({ required: true, description: 'Empty for the default exchange, whose key names a queue.' }),
    routingKey: t.string({ description: "Unless given, empty; in a replay, each message's own." }),
  }),
});

destinationInput.add('rabbitmq', {
  type: RabbitDestination,
  description: 'On a RabbitMQ broker.',
  recorded: ['exchange'],
});
