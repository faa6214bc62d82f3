import type { Divert } from '../model/divert.ts';
import { builder, entityId } from './builder.ts';
import { OwnedResource, ownershipOn } from './owned.ts';

export interface ListedDivert extends Divert {
  broker: string;
  /** The nodes that have it. */
  nodes: string[];
}

export const DivertType = builder.objectRef<ListedDivert>('Divert').implement({
  description: 'Routes the messages of one address to another.',
  fields: (t) => ({
    id: t.id({ description: 'Opaque and unique.', resolve: ({ broker, name }) => entityId('Divert', broker, name) }),
    name: t.exposeString('name', { description: 'Its name on the broker.' }),
    ownership: t.field({
      type: OwnedResource,
      nullable: true,
      description: "Tapline's record of it, or of the tap that it is part of; null if there is none.",
      resolve: async ({ broker, name }, _args, context, info) =>
        (await ownershipOn(broker, context, info)).of({ kind: 'DIVERT', name }),
    }),
  }),
});
