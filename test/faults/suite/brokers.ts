import { isDeepStrictEqual } from 'node:util';
import { onTestFinished } from 'vitest';
import { type ArtemisVersion, startArtemis } from '../../../src/sandbox/artemis.ts';
import { startArtemisPair } from '../../../src/sandbox/artemis-topologies.ts';
import { startRabbitMq } from '../../../src/sandbox/rabbitmq.ts';
import { read } from '../../support/clients/management.ts';
import { rabbitByHand } from '../../support/rabbitmq.ts';
import { byHand, newQueue } from '../../support/traffic.ts';
import { dialArtemis, dialRabbitMq, SOURCE } from './traffic.ts';
import { wireTo } from './wire.ts';

// Each broker comes with its production source, and an operator's own way to look at and damage what taps put there.

export interface BrokerObject {
  kind: string;
  name: string;
}

const isTaplines = (name: string) => name.startsWith('tapline.');

export async function untilTestEnds<Server extends { destroy(): Promise<void> }>(starting: Promise<Server>) {
  const server = await starting;
  onTestFinished(() => server.destroy());
  return server;
}

async function behindWires(server) {
  const wires = { management: await wireTo(server.managementUrl), amqp: await wireTo(server.amqpUrl) };
  return { wires, nodes: [{ name: 'only', management: wires.management.url, amqp: wires.amqp.url }] };
}

async function onArtemis(name: string, servers, nodes) {
  const [server] = servers;
  await newQueue(server, SOURCE);
  const hand = byHand(server);
  const settingsOf = async (address: string) => [await hand.settings(address), await hand.roles(address)];
  const stock = await settingsOf('tapline.unused');
  /** Settings cannot be listed, so they are looked for at every address that a tap was ever known to have. */
  const addresses = new Set<string>();
  return {
    name,
    vendor: 'artemis' as const,
    version: server.version,
    entry: { name, kind: 'artemis', ...server.users.gateway, nodes },
    source: { artemis: { address: SOURCE } },
    dial: dialArtemis(servers),

    async objects(): Promise<BrokerObject[]> {
      const found = [];
      for (const [kind, list] of Object.entries({
        DIVERT: 'DivertNames',
        QUEUE: 'QueueNames',
        ADDRESS: 'AddressNames',
      })) {
        found.push(...(await read<string[]>(server, list)).filter(isTaplines).map((name) => ({ kind, name })));
      }
      for (const { kind, name } of found) if (kind === 'ADDRESS') addresses.add(name);
      for (const name of addresses) {
        const now = await settingsOf(name);
        const kinds = ['ADDRESS_SETTING', 'SECURITY_SETTING'].filter((_, at) => !isDeepStrictEqual(now[at], stock[at]));
        found.push(...kinds.map((kind) => ({ kind, name })));
        if (kinds.length === 0) addresses.delete(name);
      }
      return found;
    },

    delete: ({ kind, name }: BrokerObject) =>
      ({
        DIVERT: hand.destroyDivert,
        QUEUE: hand.destroyQueue,
        ADDRESS: hand.deleteAddress,
        ADDRESS_SETTING: hand.removeSettings,
        SECURITY_SETTING: hand.removeRoles,
      })[kind](name),
  };
}

export async function artemisBroker(version: ArtemisVersion) {
  const server = await untilTestEnds(startArtemis({ version }));
  const { wires, nodes } = await behindWires(server);
  return { ...(await onArtemis('artemis', [server], nodes)), server, wires };
}

/** A shared store, since a replicating pair may by design lose what production was confirmed. */
export async function pairBroker(version: ArtemisVersion) {
  const pair = await untilTestEnds(startArtemisPair({ version, policy: 'shared-store' }));
  const nodes = ['primary', 'backup'].map((name) => ({
    name,
    management: pair[name].managementUrl,
    amqp: pair[name].amqpUrl,
  }));
  return { ...(await onArtemis('pair', [pair.primary, pair.backup], nodes)), pair };
}

export async function rabbitBroker() {
  const server = await untilTestEnds(startRabbitMq());
  const { wires, nodes } = await behindWires(server);
  const hand = rabbitByHand(server);
  await hand.put(['exchanges', '/', SOURCE], { type: 'direct', durable: true });
  await hand.put(['queues', '/', SOURCE], { durable: true });
  await hand.post(['bindings', '/', 'e', SOURCE, 'q', SOURCE], { routing_key: 'placed' });
  return {
    name: 'rabbitmq',
    vendor: 'rabbitmq' as const,
    version: server.version,
    entry: { name: 'rabbitmq', kind: 'rabbitmq', ...server.admin, nodes },
    source: { rabbitmq: { exchange: SOURCE } },
    dial: dialRabbitMq(server),
    server,
    wires,

    /** A binding goes by the name of its queue. */
    async objects(): Promise<BrokerObject[]> {
      const queues = await hand.get(['queues', '/'], '?disable_stats=true');
      const bindings = await hand.get(['exchanges', '/', SOURCE, 'bindings', 'source']);
      return [
        ...queues.map(({ name }) => ({ kind: 'QUEUE', name })),
        ...bindings.map(({ destination }) => ({ kind: 'BINDING', name: destination })),
      ].filter(({ name }) => isTaplines(name));
    },

    delete: ({ kind, name }: BrokerObject) =>
      hand.delete(kind === 'QUEUE' ? ['queues', '/', name] : ['bindings', '/', 'e', SOURCE, 'q', name, 'placed']),
  };
}

/** All that a whole tap has on its broker, as `objects` lists it. */
export function objectsOfTap(vendor: 'artemis' | 'rabbitmq', brokerObjects: BrokerObject[]): BrokerObject[] {
  const named = (kind: string) => brokerObjects.find((object) => object.kind === kind).name;
  if (vendor === 'rabbitmq') {
    const witness = named('QUEUE').replace(/\d+$/, 'witness.');
    const witnesses = brokerObjects.filter(({ kind, name }) => kind === 'QUEUE' && name.startsWith(witness));
    return [
      ...['QUEUE', 'BINDING'].map((kind) => ({ kind, name: named('QUEUE') })),
      { kind: 'QUEUE', name: witnesses[0]?.name },
    ];
  }
  const address = named('ADDRESS');
  return [
    ...[address, `${address}.skipped`].flatMap((name) =>
      ['ADDRESS', 'ADDRESS_SETTING', 'SECURITY_SETTING'].map((kind) => ({ kind, name })),
    ),
    { kind: 'QUEUE', name: `${address}.q` },
    ...['s', 'm', 'c'].map((suffix) => ({ kind: 'DIVERT', name: `${address}.${suffix}` })),
  ];
}
