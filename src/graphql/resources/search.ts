import type { Resource } from '../../model/resource.ts';
import { placeOfResource } from '../../port/registry.ts';
import type { Adoptable } from '../../reconcile/adoptable.ts';
import { needs } from '../access/rules.ts';
import { builder } from '../builder.ts';
import { oncePerRequest } from '../once.ts';
import { connectionOf, forwardArguments, type Page, page } from '../paging/paging.ts';
import { installInputFor, OwnedResource, ownershipOn, ResourceKind } from './owned.ts';

type Found = Resource | Adoptable;

const BrokerResourceType = builder.objectRef<Found>('BrokerResource').implement({
  description: 'Something on a broker that Tapline owns, or could adopt.',
  fields: (t) => ({
    kind: t.field({ type: ResourceKind, description: 'What it is.', resolve: ({ kind }) => kind }),
    name: t.string({ description: 'The name that its record has, or would have.', resolve: ({ name }) => name }),
    ownership: t.field({
      type: OwnedResource,
      nullable: true,
      description: "Tapline's record of it; null if there is none.",
      resolve: (found) => ('id' in found ? found : null),
    }),
    installInput: t.field({
      type: 'JSON',
      nullable: true,
      description: "As a record's `installInput`. Without a record, it describes what the broker has.",
      resolve: (found, _args, { principal }) => installInputFor(principal, found),
    }),
  }),
});

const Connection = connectionOf<Found, Page<Found> & { unreadNodes: string[] }>(BrokerResourceType);
builder.objectField(Connection, 'unreadNodes', (t) =>
  t.exposeStringList('unreadNodes', {
    description: 'Nodes that may be active and could not be read. What only they have is missing. Records need none.',
  }),
);

const unownedOn = oncePerRequest((broker: string, { files }) => files.unowned(broker));

const keyOf = ({ kind, name }: Found): string => JSON.stringify([kind, name]);

function mentions(found: Found, text: string): boolean {
  const { vhost, names } = placeOfResource(found as Resource);
  return [found.name, vhost ?? '', ...(names === 'ALL' ? [] : names)].some((each) => each.toLowerCase().includes(text));
}

builder.queryField('brokerResources', (t) =>
  t.field({
    ...needs('viewer', 'Searches what Tapline owns on one broker, or what it could adopt there, by kind and name.'),
    type: Connection,
    args: {
      broker: t.arg.string({ required: true, description: "The broker's name." }),
      adoptable: t.arg.boolean({
        description: 'Lists what `adoptResource` takes, in place of the records. That reads the broker.',
      }),
      kind: t.arg({ type: ResourceKind, description: 'Only those of this kind.' }),
      search: t.arg.string({
        description: 'Part of its name, its vhost, or an address, exchange or queue that it touches. Case is ignored.',
      }),
      ...forwardArguments(t.arg),
    },
    async resolve(_root, { broker, adoptable, kind, search, first, after }, context, info) {
      async function read(): Promise<{ rows: Found[]; unreadNodes: string[] }> {
        if (adoptable) return unownedOn(broker, context, info);
        const { declared, taps } = await ownershipOn(broker, context, info);
        return { rows: [...declared, ...taps.filter(({ status }) => status.state !== 'STOPPED')], unreadNodes: [] };
      }
      const { rows, unreadNodes } = await read();
      const text = search?.toLowerCase();
      const keyed = rows
        .filter((each) => (!kind || each.kind === kind) && (!text || mentions(each, text)))
        .map((row) => ({ row, key: keyOf(row) }))
        .sort((a, b) => (a.key < b.key ? -1 : 1));
      const found = await page<Found>({
        first,
        after,
        keyOf,
        fetch: async (afterKey = '', limit) =>
          keyed.flatMap(({ row, key }) => (key > afterKey ? row : [])).slice(0, limit),
        count: async () => keyed.length,
      });
      return { ...found, unreadNodes };
    },
  }),
);
