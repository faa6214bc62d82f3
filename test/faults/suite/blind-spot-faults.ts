import { deepStrictEqual, equal, ok } from 'node:assert/strict';
import { startArtemisCluster } from '../../../src/sandbox/artemis-topologies.ts';
import { startRabbitMq } from '../../../src/sandbox/rabbitmq.ts';
import { checkTap } from '../../checker/checker.ts';
import type { Send } from '../../checker/record.ts';
import { productionOn } from '../../rabbitmq/tap-support.ts';
import { read, readQueue } from '../../support/clients/management.ts';
import { sendMqtt } from '../../support/clients/mqtt.ts';
import { rabbitEntry } from '../../support/rabbitmq.ts';
import { durableSubscription, newQueue, sendNumbers } from '../../support/traffic.ts';
import { untilTestEnds } from './brokers.ts';
import type { Fault, Scene } from './fault.ts';
import { historyOf } from './reader.ts';
import { until } from './until.ts';

// Losses that the broker does not announce. Each fault has a source, a tap and numbers of its own.

/** A broker hears of a killed gateway as soon as its socket closes. */
const NOTICE_MS = 10_000;

function numbered() {
  const sends: Send[] = [];
  return {
    sends,
    /** Sends the next `count` numbers at once. A send that fails, fails the fault. */
    async send(count: number, work: (numbers: number[]) => Promise<unknown>) {
      const numbers = Array.from({ length: count }, (_, at) => sends.length + at + 1);
      const from = Date.now();
      await work(numbers);
      const to = Date.now();
      sends.push(...numbers.map((number): Send => ({ number, from, to, outcome: 'confirmed' })));
    },
  };
}

/** Waits until every number is delivered or within a gap of these reasons, and requires that some were lost. */
async function accountFor(gateway, name: string, vendor, sends: Send[], reasons: string[]) {
  const mayLose = [{ from: 0, to: Number.POSITIVE_INFINITY, reasons }];
  const { copies } = await until(`${name} to account for every number`, async () => {
    const log = await historyOf(gateway, name);
    deepStrictEqual(checkTap({ vendor, sends, ...log, mayLose }), []);
    return log;
  });
  ok(copies.length < sends.length, `${name} lost nothing, so the fault showed nothing`);
}

async function withTap({ lab, index }: Scene, broker, options, work: (name: string) => Promise<void>) {
  const name = `blind-${index}`;
  await lab.install(lab.serving(), broker, name, options);
  try {
    await until(`${name} to be ready`, () => lab.readyTap(lab.serving(), name));
    await work(name);
  } finally {
    await lab.startGateways();
    await lab.serving().removeTap(name, { deleteMessages: true });
  }
}

export const BLIND_SPOT_FAULTS: Record<string, Fault> = {
  'rabbitmq-alternate-exchange': {
    weight: 1,
    async inflict(scene) {
      const { lab } = scene;
      const { source, channel, declare, publish, depth, tapKeys } = await productionOn(lab.rabbit.server);
      await declare('spare', 'fanout', ['']);
      await declare('orders', 'direct', ['eu', 'us'], { alternateExchange: 'spare' });
      await withTap(scene, lab.rabbit, source('orders'), async (name) => {
        const { sends, send } = numbered();
        await Promise.all(lab.gateways.map((gateway) => gateway.end('SIGKILL')));
        await until('the broker to notice', async () => deepStrictEqual(await tapKeys('orders'), []), NOTICE_MS);
        await channel.unbindQueue('orders', 'orders', 'us');
        await publish('orders', 'us', Array(1000).fill('unrouted'));
        equal(await depth('spare'), 1000, 'the tap kept messages from the alternate exchange');
        await send(10, (numbers) => publish('orders', 'eu', numbers.map(String)));
        await lab.startGateways();
        await accountFor(lab.serving(), name, 'rabbitmq', sends, ['TAP_ABSENT']);
      });
    },
  },

  'rabbitmq-uncounted-drops': {
    weight: 0.5,
    async inflict({ lab, index }) {
      const server = await untilTestEnds(startRabbitMq({ statistics: false }));
      const { source, declare, publish } = await productionOn(server);
      const gateway = await lab.newGateway(`uncounted-${index}`, await lab.postgres.createDatabase());
      try {
        await gateway.start({ brokers: [rabbitEntry(server)], leaseTime: '1m' });
        // A tap for each, so that no gap can stand in for another.
        const cases = {
          burst: { buffer: { maxMessages: 100 }, count: 10_000 },
          expiration: { buffer: {}, count: 5000, options: { expiration: '0' } },
          oversize: { buffer: { maxBytes: 1024 }, count: 2000, size: 2048 },
        };
        for (const [name, { buffer, count, size = 0, options }] of Object.entries(cases)) {
          await declare(name, 'fanout', ['']);
          await lab.install(gateway, { name: 'main', ...source(name) }, name, { buffer });
          await until(`${name} to be ready`, () => lab.readyTap(gateway, name));
          const { sends, send } = numbered();
          // The broker drops only what it cannot hand to the gateway at once.
          gateway.freeze();
          await send(count, (numbers) =>
            publish(
              name,
              '',
              numbers.map((number) => String(number).padEnd(size)),
              options,
            ),
          ).finally(gateway.thaw);
          await accountFor(gateway, name, 'rabbitmq', sends, ['OVERFLOW', 'EXPIRED', 'DROPPED']);
        }
      } finally {
        await gateway.end('SIGKILL');
      }
    },
  },

  'artemis-journal-limit': {
    weight: 1,
    async inflict(scene) {
      const { artemis, serving } = scene.lab;
      const address = `sensor${scene.index}`;
      await durableSubscription(artemis.server, address);
      const limit = await read<number>(artemis.server, 'JournalBufferSize');
      await withTap(scene, artemis, { source: { artemis: { address } } }, async (name) => {
        const { sends, send } = numbered();
        for (const size of [10, limit - 1000, 10, limit - 1100, 10]) {
          await send(1, ([number]) => sendMqtt(artemis.server, address, [{ payload: String(number).padEnd(size) }]));
        }
        equal(await readQueue(artemis.server, address, `${address}.sub`, 'MessageCount'), sends.length);
        await accountFor(serving(), name, 'artemis', sends, ['SKIPPED']);
      });
    },
  },

  'artemis-unlisted-node': {
    weight: 0.5,
    async inflict({ lab, index }) {
      const cluster = await startArtemisCluster({ version: lab.artemis.version });
      const [listed, unlisted] = cluster.nodes;
      const gateway = await lab.newGateway(`cluster-${index}`, await lab.postgres.createDatabase());
      try {
        for (const node of cluster.nodes) await newQueue(node, 'orders');
        const nodes = [{ name: 'listed', management: listed.managementUrl, amqp: listed.amqpUrl }];
        await gateway.start({ brokers: [{ name: 'cluster', kind: 'artemis', ...listed.users.gateway, nodes }] });
        await lab.install(gateway, { name: 'cluster', source: { artemis: { address: 'orders' } } }, 'orders');
        const { sends, send } = numbered();
        await send(10, (numbers) => sendNumbers(listed, 'orders', numbers[0], numbers.at(-1)));
        await send(1000, (numbers) => sendNumbers(unlisted, 'orders', numbers[0], numbers.at(-1)));
        await accountFor(gateway, 'orders', 'artemis', sends, ['TAP_ABSENT']);
        equal(await gateway.stateOf('orders'), 'DEGRADED');
      } finally {
        await gateway.end('SIGKILL');
        await cluster.destroy();
      }
    },
  },
};
