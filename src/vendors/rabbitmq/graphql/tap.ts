import { builder } from '../../../graphql/builder.ts';
import { addTapSource } from '../../../graphql/taps/changes.ts';
import { TapType } from '../../../graphql/taps/tap.ts';
import { placedObjects } from '../../../model/resource.ts';
import { coveredBy } from '../taps/bindings.ts';
import type { RabbitSource } from '../taps/spec.ts';

const RabbitMQTapSource = builder.objectRef<RabbitSource>('RabbitMQTapSource').implement({
  description: 'A RabbitMQ exchange that is tapped.',
  fields: (t) => ({
    vhost: t.exposeString('vhost', { description: 'The virtual host.' }),
    exchange: t.exposeString('exchange', { description: 'The exchange; empty for the default exchange.' }),
    bindingKeys: t.exposeStringList('bindingKeys', {
      nullable: true,
      description: "The keys that were asked for; null if the tap follows production's bindings.",
    }),
    keepBuffer: t.boolean({
      description: 'Whether the buffer outlasts its gateway even if the exchange has an alternate exchange.',
      resolve: ({ keepBuffer }) => keepBuffer ?? false,
    }),
  }),
});

const RabbitMQTapSourceInput = builder.inputType('RabbitMQTapSourceInput', {
  description: 'A RabbitMQ exchange to tap.',
  fields: (t) => ({
    vhost: t.string({ description: 'The virtual host; `/` unless given.' }),
    exchange: t.string({
      required: true,
      description: 'A direct, topic, fanout or headers exchange. Empty, or `amq.default`, for the default exchange.',
    }),
    bindingKeys: t.stringList({
      description:
        "The keys to bind. With none, the tap follows production's bindings. One that production lacks is a hazard to accept.",
    }),
    keepBuffer: t.boolean({
      description:
        'Keeps the buffer while no gateway runs, even if the exchange has an alternate exchange. That is a hazard to accept.',
    }),
  }),
});

addTapSource('rabbitmq', 'On a RabbitMQ broker.', { output: RabbitMQTapSource, input: RabbitMQTapSourceInput }, [
  'exchange',
]);

builder.objectFields(TapType, (t) => ({
  coveredKeys: t.stringList({
    nullable: true,
    description:
      'The keys that it is bound with, as last seen. On a fanout exchange the empty key stands for all, and on the default exchange `publish.` does. Null on Artemis.',
    resolve: ({ spec, status }) => spec.source.rabbitmq && coveredBy('key', placedObjects(status)),
  }),
  coveredHeaders: t.stringList({
    nullable: true,
    description: 'On a headers exchange, the arguments of each of its bindings as JSON, as last seen. Null on Artemis.',
    resolve: ({ spec, status }) => spec.source.rabbitmq && coveredBy('headers', placedObjects(status)),
  }),
}));
