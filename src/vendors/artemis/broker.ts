import { messageOf } from '../../model/failure.ts';
import type { Tap } from '../../model/resource.ts';
import type { Broker } from '../../port/broker.ts';
import { connectNodes } from '../../port/connection.ts';
import type { CaptureOptions } from '../../port/drain.ts';
import { type Capability, type NodeView, noCapabilities, overallHealth } from '../../port/health.ts';
import type { Meters } from '../../port/meters.ts';
import { type Identities, withStandbys } from './cluster.ts';
import type { ArtemisSettings } from './config.ts';
import { artemisDefinitions } from './definitions/facet.ts';
import type { Dialect } from './dialect.ts';
import { unsafeForTaps } from './dialect-hazards.ts';
import { openDrain } from './drain/open.ts';
import { artemisClients } from './inventory/clients.ts';
import { artemisInventory } from './inventory/facet.ts';
import type { InventoryFacet } from './inventory/model.ts';
import { ArtemisNode } from './node.ts';
import { artemisQueues } from './queues/facet.ts';
import { artemisResources } from './resources.ts';
import { missingRights } from './rights.ts';
import { artemisSending } from './sending/facet.ts';
import { Bridges } from './topology/bridge.ts';

export interface ArtemisBroker extends Broker {
  node(name: string): ArtemisNode;
  readonly inventory: InventoryFacet;
}

export function isArtemis(broker: Broker | undefined): broker is ArtemisBroker {
  return broker?.kind === 'ARTEMIS';
}

/** Capabilities are found by trying, which shows in the broker's logs; a dashboard that polls should not. */
const CAPABILITIES_FRESH_MS = 30_000;

async function tryCapabilities(nodes: readonly ArtemisNode[]): Promise<Capability[]> {
  const check = async (name: Capability['name'], obstacle: (node: ArtemisNode) => Promise<string | null>) => {
    const obstacles = await Promise.all(nodes.map((node) => obstacle(node).catch(messageOf)));
    const reason = obstacles.filter(Boolean).join(' ') || null;
    return { name, available: reason === null, reason };
  };
  return Promise.all([
    check('TAPS', async (node) => {
      const [unsafe] = unsafeForTaps((await node.query(() => ({}))).facts);
      return unsafe?.message ?? missingRights(node, 'TAP');
    }),
    check('CAPTURE', (node) => node.amqp.probe().then(() => null)),
  ]);
}

export function artemisBroker(settings: ArtemisSettings, options: CaptureOptions, meters?: Meters): ArtemisBroker {
  const { nodes, named } = connectNodes(settings, meters, (node, meter) => new ArtemisNode(node, settings, meter));
  const installation = { id: options.installationId, tapRole: settings.tapRole };
  const identities = (): Identities => nodes.map(({ identity }) => identity);
  /** Of the first node that has been active: a cluster's nodes must agree on their wildcards. */
  const dialect = (): Dialect => (nodes.find((node) => node.dialect.wasAsked) ?? (nodes[0] as ArtemisNode)).dialect;
  let tried: { at: number; on: string; capabilities: Promise<Capability[]> } | null = null;

  /** A node that has been silent since the gateway started is still known by the tap that is on it. */
  function identitiesFor({ status }: Tap): Identities {
    return nodes.map(
      ({ name, identity }) => identity ?? status.nodes.find(({ node }) => node === name)?.identity ?? null,
    );
  }

  async function capabilities(views: readonly NodeView[]): Promise<Capability[]> {
    const active = views.filter((view) => view.active).map((view) => view.name);
    if (active.length === 0) {
      tried = null;
      return noCapabilities(null, `No active node can be asked. ${overallHealth(views).detail}`);
    }
    if (tried?.on !== active.join() || Date.now() - tried.at > CAPABILITIES_FRESH_MS) {
      tried = { at: Date.now(), on: active.join(), capabilities: tryCapabilities(active.map(named)) };
    }
    return tried.capabilities;
  }

  return {
    name: settings.name,
    kind: 'ARTEMIS',
    nodeNames: nodes.map(({ name }) => name),
    inspect: async () => withStandbys(await Promise.all(nodes.map((node) => node.inspect())), identities()),
    capabilities,
    wildcards: () => dialect().wildcards,
    resources: artemisResources(named, installation, identities, dialect, new Bridges(settings.bridgePasswords)),
    taps: { drain: (request) => openDrain(named(request.node), request, options, () => identitiesFor(request.tap())) },
    inventory: artemisInventory(named),
    clients: artemisClients(named),
    queues: artemisQueues(named, options),
    sending: artemisSending(named),
    node: named,
    definitions: artemisDefinitions(named),
    close: async () => {
      await Promise.all(nodes.map((node) => node.close()));
    },
  };
}
