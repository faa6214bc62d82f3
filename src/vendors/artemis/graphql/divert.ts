import { builder } from '../../../graphql/builder.ts';
import { listingOf } from '../../../graphql/paging/listing.ts';
import { addOwnership } from '../../../graphql/resources/owned.ts';
import { DIVERT_CONDITIONS } from '../inventory/filters.ts';
import type { DivertItem, Listed } from '../inventory/model.ts';
import { addListedFields } from './listed.ts';
import { DivertRoutingType, TransformerType } from './routing.ts';

export const DivertType = builder
  .objectRef<Listed<DivertItem>>('Divert')
  .implement({ description: 'Routes the messages of one address to another.' });

addListedFields<DivertItem>(DivertType, (t) => ({
  address: t.exposeString('address', { description: 'The source. It may have wildcards.' }),
  forwardingAddress: t.exposeString('forwardingAddress', {
    description: 'The target: an address, `address::queue`, or several of them split by commas.',
  }),
  filter: t.exposeString('filter', { nullable: true, description: 'Only messages that match are diverted.' }),
  exclusive: t.exposeBoolean('exclusive', { description: "Whether the source's own queues go without." }),
  routingType: t.expose('routingType', { type: DivertRoutingType, description: 'Which queues of the target.' }),
  routingName: t.exposeString('routingName', {
    nullable: true,
    description: "Bindings that share one take turns. Null if it is the divert's name, or a UUID as the broker gives.",
  }),
  transformer: t.expose('transformer', {
    type: TransformerType,
    nullable: true,
    description: 'What changes each message.',
  }),
  retroactive: t.exposeBoolean('retroactive', {
    description: 'Whether the broker says that it serves a retroactive address.',
  }),
}));
addOwnership(DivertType, ({ name }, owners) => owners.of({ kind: 'DIVERT', name }));

export const divertList = listingOf(DivertType, {
  kind: 'diverts',
  conditions: DIVERT_CONDITIONS,
  filters: (t) => ({
    address: t.string({ description: 'The source, as the divert spells it.' }),
    forwardingAddress: t.string({ description: 'The target, or one address of it.' }),
    exclusive: t.boolean({ description: 'Whether it is exclusive.' }),
  }),
});
