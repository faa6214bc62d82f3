import type { Broker } from '../../port/broker.ts';
import { connectNodes } from '../../port/connection.ts';
import type { CaptureOptions } from '../../port/drain.ts';
import { type NodeView, noCapabilities, overallHealth } from '../../port/health.ts';
import type { Meters } from '../../port/meters.ts';
import type { RabbitSettings } from './config.ts';
import { rabbitDefinitions } from './definitions/facet.ts';
import { RabbitNode } from './node.ts';
import { tokensFor } from './oauth/tokens.ts';
import { rabbitQueues } from './queues/facet.ts';
import { rabbitResources } from './resources.ts';
import { rabbitSending } from './sending/facet.ts';
import { capabilitiesOf, rabbitTaps, tapParts } from './taps/facet.ts';
import { rabbitClients } from './topology/clients.ts';
import { rabbitTopology } from './topology/facet.ts';
import type { TopologyFacet } from './topology/model.ts';

export interface RabbitBroker extends Broker {
  readonly topology: TopologyFacet;
}

export function isRabbit(broker: Broker): broker is RabbitBroker {
  return broker.kind === 'RABBITMQ';
}

export function rabbitBroker(settings: RabbitSettings, options: CaptureOptions, meters?: Meters): RabbitBroker {
  const tokens = tokensFor(settings);
  const { nodes, named } = connectNodes(
    settings,
    meters,
    (node, meter) => new RabbitNode(node, settings, meter, tokens),
  );
  let inUse: string | undefined;

  /** The nodes share one state, so one is active for Tapline and the rest stand by. It stays so while it answers. */
  async function inspect(): Promise<NodeView[]> {
    const views = await Promise.all(nodes.map((node) => node.inspect()));
    const answering = views.filter(({ active }) => active);
    const whole = answering.filter(({ health }) => health.state === 'UP');
    const candidates = whole.length > 0 ? whole : answering;
    const chosen = candidates.find(({ name }) => name === inUse) ?? candidates[0];
    inUse = chosen?.name;
    const detail = tokens?.trouble();
    if (detail && chosen?.health.state === 'UP') chosen.health = { state: 'DEGRADED', detail };
    // A silent node has nothing of its own to answer for.
    return views.map((view) =>
      view.active ? { ...view, active: view === chosen } : { ...view, identity: chosen?.identity ?? null },
    );
  }

  const on = tapParts(named, options);
  return {
    name: settings.name,
    kind: 'RABBITMQ',
    nodeNames: nodes.map(({ name }) => name),
    inspect,
    async capabilities(views) {
      const active = views.find((view) => view.active);
      return active
        ? capabilitiesOf(on(active.name))
        : noCapabilities(null, `No node can be asked. ${overallHealth(views).detail}`);
    },
    resources: rabbitResources(named, on),
    taps: rabbitTaps(named, on),
    topology: rabbitTopology(named),
    clients: rabbitClients(named),
    queues: rabbitQueues(named, options),
    sending: rabbitSending(named),
    definitions: rabbitDefinitions(named),
    close: async () => {
      tokens?.close();
      await Promise.all(nodes.flatMap((node) => [node.management.close(), node.urgent.close()]));
    },
  };
}
