import { builder, describedEnum } from '../../../graphql/builder.ts';
import { listingOf } from '../../../graphql/paging/listing.ts';
import { addOwnership } from '../../../graphql/resources/owned.ts';
import { ADDRESS_CONDITIONS } from '../inventory/filters.ts';
import { ADDRESS_COUNTERS, type AddressItem, type Listed, ROUTING_TYPES } from '../inventory/model.ts';
import { addListedFields, counterFields } from './listed.ts';

export const RoutingType = describedEnum('RoutingType', 'How an address hands messages to its queues.', ROUTING_TYPES);

export const AddressType = builder
  .objectRef<Listed<AddressItem>>('Address')
  .implement({ description: 'An Artemis address: what producers send to.' });

addListedFields<AddressItem>(AddressType, (t) => ({
  routingTypes: t.expose('routingTypes', { type: [RoutingType], description: 'Those that it supports.' }),
  temporary: t.exposeBoolean('temporary', { description: "Whether it ends with a client's connection." }),
  internal: t.exposeBoolean('internal', { description: 'Whether the broker has it for its own use.' }),
  paused: t.exposeBoolean('paused', { description: 'Whether delivery from all its queues is paused.' }),
  paging: t.exposeBoolean('paging', { description: 'Whether new messages go to page files.' }),
  ...counterFields(t, ADDRESS_COUNTERS),
}));
addOwnership(AddressType, ({ name }, owners) => owners.of({ kind: 'ADDRESS', name }));

export const addressList = listingOf(AddressType, {
  kind: 'addresses',
  conditions: ADDRESS_CONDITIONS,
  counters: ADDRESS_COUNTERS,
  filters: (t) => ({
    routingType: t.field({ type: RoutingType, description: 'One that it supports.' }),
    internal: t.boolean({ description: 'Whether the broker has it for its own use.' }),
    minMessageCount: t.field({ type: 'BigInt', description: 'The least `messageCount`.' }),
  }),
});
