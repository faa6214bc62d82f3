import type { GraphQLResolveInfo } from 'graphql';
import { inspect } from '../../../graphql/brokers/broker.ts';
import { liveOn } from '../../../graphql/brokers/live.ts';
import { builder, type Types } from '../../../graphql/builder.ts';
import type { Context } from '../../../graphql/context.ts';
import { oncePerRequest } from '../../../graphql/once.ts';
import { ownershipOn } from '../../../graphql/resources/owned.ts';
import { Failure } from '../../../model/failure.ts';
import type { Broker } from '../../../port/broker.ts';
import { Exporter, topologyFragment } from '../export/exports.ts';
import type { Export, ExportFormat } from '../export/model.ts';
import { isRouting, type Routing } from '../routing/model.ts';
import { isTopology, type Topology } from '../topology/model.ts';
import { ArtemisBroker } from './broker.ts';
import { DivertType } from './divert.ts';
import { inventoryOf } from './listed.ts';
import { OwnedAddressSettingType, OwnedDivertType, OwnedSecuritySettingType } from './routing.ts';
import { OwnedAddressType, OwnedBridgeType, OwnedQueueType } from './topology.ts';

const FIELDS: Record<ExportFormat, string> = { xml: 'brokerXml', properties: 'brokerProperties' };

const FRAGMENTS: Record<ExportFormat, string> = {
  xml: 'Its entry for broker.xml, inside its section.',
  properties: 'Its lines for broker properties, which the Kubernetes operator takes.',
};

const DOCUMENTS: Record<ExportFormat, string> = {
  xml: 'one XML document, to be merged into broker.xml',
  properties: 'one file of broker properties, which the Kubernetes operator takes',
};

type Read<Source> = (source: Source, context: Context, info: GraphQLResolveInfo) => Export | Promise<Export>;

function addFields<Source>(
  type: PothosSchemaTypes.ObjectRef<Types, Source>,
  format: ExportFormat,
  { description, isLive }: { description: string; isLive: boolean },
  read: Read<Source>,
): void {
  const name = FIELDS[format];
  const exported = oncePerRequest(read);
  builder.objectFields(type, (t) => ({
    [name]: t.string({
      nullable: true,
      description,
      resolve: async (source, _args, context, info) => (await exported(source, context, info)).text,
    }),
    [`${name}Notes`]: t.stringList({
      nullable: isLive,
      description: `Why \`${name}\` is null, what it leaves out, and what else to know before using it. Empty if nothing.`,
      resolve: async (source, _args, context, info) => (await exported(source, context, info)).notes,
    }),
  }));
}

const readBridgeNames = oncePerRequest(async (broker: string, context, info) => {
  try {
    return (await inventoryOf(liveOn(broker, context, info)).list('bridges')).rows.map(({ name }) => name);
  } catch (error) {
    if (error instanceof Failure) return null;
    throw error;
  }
});

for (const type of [OwnedAddressType, OwnedQueueType, OwnedBridgeType]) {
  const fragment = { description: `${FRAGMENTS.xml} Null if it failed before it was seen working.`, isLive: false };
  addFields(type as PothosSchemaTypes.ObjectRef<Types, Topology>, 'xml', fragment, topologyFragment);
}

for (const format of ['xml', 'properties'] as const) {
  const exporter = (broker: string, { fleet, principal }: Context) =>
    new Exporter(fleet.find(broker), format, principal);
  // Only XML has one namespace for both.
  const bridgeNames: typeof readBridgeNames = format === 'xml' ? readBridgeNames : async () => [];
  const fragment = {
    description: `${FRAGMENTS[format]} Null where that cannot be written, or would show a transformer's properties to a caller below the role \`operator\`.`,
    isLive: false,
  };

  addFields(DivertType, format, fragment, async (divert, context, info) =>
    exporter(divert.broker, context).divert(divert, await bridgeNames(divert.broker, context, info)),
  );

  for (const type of [OwnedDivertType, OwnedAddressSettingType, OwnedSecuritySettingType]) {
    addFields(type as PothosSchemaTypes.ObjectRef<Types, Routing>, format, fragment, (record, context) =>
      exporter(record.broker, context).record(record),
    );
  }

  const whole = {
    description: `Its diverts, and the ${format === 'xml' ? 'settings, addresses, queues and bridges' : 'settings'} that Tapline owns, as ${DOCUMENTS[format]}. Comments in it say how to use it and what it lacks. Null, with an error, if no node can be read.`,
    isLive: true,
  };
  addFields<Broker>(ArtemisBroker, format, whole, async (broker, context, info) => {
    const [{ rows, unreadNodes }, bridges, { declared }, { nodes }] = await Promise.all([
      inventoryOf(liveOn(broker.name, context, info)).list('diverts'),
      bridgeNames(broker.name, context, info),
      ownershipOn(broker.name, context, info),
      inspect(broker, context, info),
    ]);
    return exporter(broker.name, context).broker({
      diverts: rows.toSorted((one, other) => (one.name < other.name ? -1 : 1)),
      unreadNodes,
      bridgeNames: bridges,
      records: declared.filter(isRouting),
      topology: declared.filter(isTopology),
      nodes,
    });
  });
}
