import { builder } from '../../../graphql/builder.ts';
import { destinationInput } from '../../../graphql/queues/send.ts';
import { RoutingType } from './address.ts';

const ArtemisDestination = builder.inputType('ArtemisDestinationInput', {
  description: 'An Artemis address.',
  fields: (t) => ({
    address: t.string({ required: true, description: 'It must exist.' }),
    routingType: t.field({ type: RoutingType, description: 'Needed if the address has both.' }),
  }),
});

destinationInput.add('artemis', {
  type: ArtemisDestination,
  description: 'On an Artemis broker.',
  recorded: ['address', 'routingType'],
});
