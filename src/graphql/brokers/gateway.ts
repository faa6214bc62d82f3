import type { Member } from '../../model/peers.ts';
import { needs } from '../access/rules.ts';
import { builder } from '../builder.ts';
import { findable, Node } from '../node.ts';
import { TapType } from '../taps/tap.ts';

const GatewayType = builder.objectRef<Member & { taps: number }>('Gateway').implement({
  interfaces: [Node],
  description: 'One running Tapline process among those that share the store.',
  fields: (t) => ({
    id: t.exposeID('id', { description: 'New at each start, and when it returns after the others gave it up.' }),
    hostName: t.exposeString('hostName', { description: 'The name of its machine or container.' }),
    startedAt: t.expose('startedAt', { type: 'DateTime', description: 'Since when it has had this id.' }),
    taps: t.exposeInt('taps', { description: 'For how many taps it is the writer.' }),
  }),
});

builder.queryField('gateways', (t) =>
  t.field({
    ...needs(
      'admin',
      'The gateways on this store, oldest first. One that has died is listed until its lease runs out.',
    ),
    type: [GatewayType],
    resolve: (_root, _args, { placement }) => placement.gateways(),
  }),
);

builder.objectField(TapType, 'writer', (t) =>
  t.id({
    nullable: true,
    description: 'The id of the gateway that captures it; null if it is stopped, or between two gateways.',
    resolve: ({ id }, _args, { placement }) => placement.writerOf(id),
  }),
);

findable(GatewayType.name, {
  rule: 'gateways',
  isPlain: true,
  find: async ([id], { placement }) => (await placement.gateways()).find((each) => each.id === id),
});
