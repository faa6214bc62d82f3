import { onTestFinished } from 'vitest';
import { operations } from '../operate/support.ts';
import { consumeAmqp } from '../support/clients/amqp.ts';
import { jolokia, readQueue } from '../support/clients/management.ts';
import { brokerEntry } from '../support/gateway.ts';
import { type ArtemisVersion, sharedArtemis } from '../support/servers.ts';
import { byHand, namesOf, newQueue, sendNumbers } from '../support/traffic.ts';
import type { BrokerFixture } from './fixture.ts';

export async function artemisFixture(version: ArtemisVersion): Promise<BrokerFixture> {
  const broker = await sharedArtemis(version);
  const hand = byHand(broker);
  const address = await newQueue(broker);
  return {
    kind: 'ARTEMIS',
    version,
    entry: brokerEntry(broker),
    address,
    queue: address,
    scope: {},
    selectQueue: (selection) => `... on ArtemisBroker { queue(name: "${address}") { ${selection} } }`,

    send: (first, last) => sendNumbers(broker, address, first, last),
    async consume() {
      const consumer = await consumeAmqp(broker, address);
      onTestFinished(() => consumer.close());
      return () => consumer.messages.map(({ body }) => body);
    },
    depth: () => readQueue(broker, address, address, 'MessageCount'),
    deleteQueue: () => hand.destroyQueue(address),

    taps: {
      source: { artemis: { address } },
      foreignSource: { rabbitmq: { exchange: address } },
      async cutFeed(tap) {
        for (const divert of namesOf(tap).diverts) await hand.destroyDivert(divert);
      },
      deleteBuffer: (tap) => hand.destroyQueue(namesOf(tap).queue),
      async objects(tap) {
        const names = [address, ...(tap ? [namesOf(tap).address] : [])];
        const all = await jolokia(broker, {
          type: 'search',
          mbean: 'org.apache.activemq.artemis:component=addresses,*',
        });
        return all.filter((mbean) => names.some((name) => mbean.includes(name))).sort();
      },
    },

    resource: {
      kind: 'AddressSetting',
      key: { match: address },
      spec: (maxDeliveryAttempts) => ({ values: { maxDeliveryAttempts } }),
      read: async () => (await hand.settings(address)).maxDeliveryAttempts,
      write: (maxDeliveryAttempts) => hand.addSettings(address, { maxDeliveryAttempts }),
    },

    browse: async (gateway) => (await operations(gateway).browse(address)).nodes,
    destination: (address) => ({ artemis: { address } }),
    ownPartOf: (backup) => ({
      ...backup,
      addresses: backup.addresses.filter(({ name }) => name === address),
      queues: backup.queues.filter(({ name }) => name === address),
      diverts: [],
    }),
  };
}
