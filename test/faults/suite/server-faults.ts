import { equal } from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { read } from '../../support/clients/management.ts';
import { byHand } from '../../support/traffic.ts';
import { objectsOfTap } from './brokers.ts';
import type { Fault, Scene } from './fault.ts';
import { until } from './until.ts';

const tapsOn = ({ lab }: Scene, broker) => lab.taps.filter((tap) => tap.broker === broker);

/** The only time in which a send may fail. */
async function whileDown(scene: Scene, broker, work: () => Promise<unknown>) {
  const outage = { from: Date.now(), to: Number.POSITIVE_INFINITY };
  broker.traffic.outages.push(outage);
  scene.mayLose(tapsOn(scene, broker));
  try {
    await work();
    // A send that began before the broker was back is still the outage's, and so is the dead connection that it finds.
    await broker.traffic.idle();
  } finally {
    outage.to = Date.now();
  }
}

function bounce(name: 'artemis' | 'rabbit', how: 'stop' | 'kill', weight: number): Fault {
  return {
    weight,
    async inflict(scene) {
      const broker = scene.lab[name];
      await delay(scene.random.between(0, 500));
      await whileDown(scene, broker, () => broker.server[how]().then(broker.server.start));
    },
  };
}

function deletion(name: 'artemis' | 'rabbit', weight: number): Fault {
  return {
    weight,
    async inflict(scene) {
      const { lab, random, note, mayLose } = scene;
      const broker = lab[name];
      const tap = random.pick(tapsOn(scene, broker));
      const object = random.pick(objectsOfTap(broker.vendor, (await lab.serving().tap(tap.name)).brokerObjects));
      note(`${object.kind} of ${tap.name}`);
      mayLose([tap]);
      await broker.delete(object);
    },
  };
}

export const SERVER_FAULTS: Record<string, Fault> = {
  'artemis-restart': bounce('artemis', 'stop', 2),
  'artemis-kill': bounce('artemis', 'kill', 3),
  'rabbitmq-restart': bounce('rabbit', 'stop', 1),
  'rabbitmq-kill': bounce('rabbit', 'kill', 2),
  'artemis-deletion': deletion('artemis', 14),
  'rabbitmq-deletion': deletion('rabbit', 8),

  'artemis-reload': {
    weight: 8,
    async inflict(scene) {
      const { artemis } = scene.lab;
      scene.mayLose(tapsOn(scene, artemis));
      await byHand(artemis.server).reload();
    },
  },

  'artemis-failover': {
    weight: 2,
    async inflict(scene) {
      const { lab, random, note } = scene;
      const { primary, backup, inSync } = lab.pair.pair;
      const how = random.pick(['kill', 'kill', 'stop']);
      note(`${how}, then failback`);
      await whileDown(scene, lab.pair, async () => {
        await primary[how]();
        await until('the backup to take over', async () => equal(await read(backup, 'Active'), true));
      });
      try {
        await lab.flowing(tapsOn(scene, lab.pair));
      } finally {
        await whileDown(scene, lab.pair, () => primary.start().then(inSync));
      }
    },
  },

  'postgres-restart': {
    weight: 6,
    async inflict({ lab, random, note, troublesStore }) {
      const how = random.pick(['stop', 'kill']);
      note(how);
      troublesStore();
      await lab.postgres[how]();
      await lab.postgres.start();
    },
  },

  'postgres-away': {
    weight: 0.5,
    async inflict({ lab, isShort, note, troublesStore }) {
      const seconds = isShort ? 6 : 60;
      note(`${seconds} s`);
      troublesStore();
      await lab.postgres.stop();
      await delay(seconds * 1000);
      await lab.postgres.start();
    },
  },
};
