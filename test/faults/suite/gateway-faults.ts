import { equal, ok } from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { checkTap } from '../../checker/checker.ts';
import { type Fault, type Scene, someBrokers } from './fault.ts';
import { LEASE_MS, lagOf, SMALL_BUFFER } from './lab.ts';
import { historyOf } from './reader.ts';
import { until } from './until.ts';

/** How long a fault leaves objects exposed to the sweep for orphans: a few passes. */
const SWEEPS_MS = 3000;

/** Waits until a tap that a fault installed is whole and captures. From then on it must lose nothing. */
async function watchVisitor({ lab, report }: Scene, gateway, broker, name: string) {
  await until(`${name} to be whole`, async () => lab.requireExactly(broker, [await lab.readyTap(gateway, name)]));
  const { sends } = broker.traffic;
  // The send under way began earlier.
  const first = sends.length + 2;
  await until(`${name} to capture`, async () => ok((await historyOf(gateway, name)).copies.at(-1)?.number >= first));
  return {
    /** Call once the tap has stopped, with how many numbers had been sent before its removal was asked for. */
    async check(last: number) {
      const { copies, gaps } = await historyOf(gateway, name);
      const violations = checkTap({
        vendor: broker.vendor,
        sends: sends.slice(first - 1, last),
        copies: copies.filter(({ number }) => number >= first && number <= last),
        gaps: gaps.filter(({ from, to }) => from > sends[first - 1].from && to < sends[last - 1].to),
        mayLose: [],
      });
      report(violations.map((violation) => ({ ...violation, detail: `${name}: ${violation.detail}` })));
    },
  };
}

async function remove(gateway, name: string, options = {}) {
  const result = await gateway.removeTap(name, options);
  equal(result.__typename, 'RemoveTapSuccess', JSON.stringify(result));
}

async function stop({ lab }: Scene, gateway, broker, name: string) {
  await remove(gateway, name);
  await until(`${name} to stop`, async () => equal(await gateway.stateOf(name), 'STOPPED'));
  await until(`${broker.name} to be clean`, () => lab.requireExactly(broker));
}

/** Kills the gateway that was asked, or both, since the other may be the one that does the work. */
async function killDuring({ lab, random, note }: Scene, request: (gateway) => Promise<unknown>) {
  const asked = random.pick(lab.gateways);
  const victims = random.pick([[asked], lab.gateways]);
  const afterMs = random.between(0, random.pick([60, 200, 600]));
  let outcome = 'unanswered';
  const answer = request(asked).then(
    () => {
      outcome = 'answered';
    },
    (error) => error,
  );
  await delay(afterMs);
  await Promise.all(victims.map((victim) => victim.end('SIGKILL')));
  const error = await answer;
  note(`${victims.map(({ name }) => name)} killed after ${afterMs} ms, ${outcome}`);
  await lab.startGateways();
  // Only a broken connection is the kill's doing.
  if (error && !(error instanceof TypeError)) throw error;
  return outcome === 'answered';
}

export const GATEWAY_FAULTS: Record<string, Fault> = {
  'gateway-kill': {
    weight: 14,
    async inflict({ lab, random, note }) {
      const victim = random.pick(lab.gateways);
      note(victim.name);
      await delay(random.between(0, 500));
      await victim.end('SIGKILL');
      await lab.flowing();
      await victim.start();
    },
  },

  'gateway-stop': {
    weight: 4,
    async inflict({ lab, random, note }) {
      const victim = random.pick(lab.gateways);
      note(victim.name);
      equal(await victim.end('SIGTERM'), 0, 'a clean stop did not end with status 0');
      await lab.flowing();
      await victim.start();
    },
  },

  'all-gateways-kill': {
    weight: 4,
    async inflict({ lab, random }) {
      const small = lab.taps.filter(({ isSmall }) => isSmall);
      await delay(random.between(0, 500));
      await Promise.all(lab.gateways.map((gateway) => gateway.end('SIGKILL')));
      await until('the small buffers to overflow', () => ok(small.every((tap) => lagOf(tap) > 2 * SMALL_BUFFER)));
      await lab.startGateways();
    },
  },

  'install-kill': {
    weight: 8,
    async inflict(scene) {
      const { lab, note, index } = scene;
      for (const broker of someBrokers(scene)) {
        const name = `installed-${index}-${broker.name}`;
        note(broker.name);
        const isPromised = await killDuring(scene, (gateway) => lab.install(gateway, broker, name));
        const gateway = lab.serving();
        if (await gateway.tap(name)) {
          note('recorded');
          const visitor = await watchVisitor(scene, gateway, broker, name);
          const last = broker.traffic.sends.length;
          await stop(scene, gateway, broker, name);
          await visitor.check(last);
          await remove(gateway, name, { deleteMessages: true });
        } else ok(!isPromised, 'the install was answered, yet there is no tap');
      }
    },
  },

  'removal-kill': {
    weight: 8,
    async inflict(scene) {
      const { lab, note, index } = scene;
      for (const broker of someBrokers(scene)) {
        const [name, gateway] = [`removed-${index}-${broker.name}`, lab.serving()];
        note(broker.name);
        await lab.install(gateway, broker, name);
        const visitor = await watchVisitor(scene, gateway, broker, name);
        const last = broker.traffic.sends.length;
        const isPromised = await killDuring(scene, (asked) => remove(asked, name));
        if (['REMOVING', 'STOPPED'].includes(await gateway.stateOf(name))) {
          note('recorded');
          await until(`${name} to stop`, async () => equal(await gateway.stateOf(name), 'STOPPED'));
          await until(`${broker.name} to be clean`, () => lab.requireExactly(broker));
        } else {
          ok(!isPromised, 'the removal was answered, yet the tap goes on');
          await watchVisitor(scene, gateway, broker, name);
          await stop(scene, gateway, broker, name);
        }
        await visitor.check(last);
        await remove(gateway, name, { deleteMessages: true });
      }
    },
  },

  'gateway-freeze': {
    weight: 10,
    async inflict({ lab, random, note, troublesStore }) {
      const victim = random.pick(lab.gateways);
      const forMs = random.between(1.5 * LEASE_MS, 3 * LEASE_MS);
      note(`${victim.name} for ${forMs} ms`);
      // It may hold a lock as it freezes, and finds its own deadlines passed as it wakes.
      troublesStore();
      victim.freeze();
      await delay(forMs);
      victim.thaw();
    },
  },

  'gateway-long-freeze': {
    weight: 1,
    async inflict({ lab, random, note, troublesStore }) {
      const victim = random.pick(lab.gateways);
      note(`${victim.name} until the other captures everything`);
      troublesStore();
      victim.freeze();
      await delay(LEASE_MS);
      await lab.flowing().finally(victim.thaw);
    },
  },

  'second-installation': {
    weight: 3,
    async inflict(scene) {
      const { lab, index, note } = scene;
      const other = await lab.newGateway(`other-${index}`, await lab.postgres.createDatabase());
      await other.start();
      try {
        for (const broker of someBrokers(scene)) {
          // The very name that the first installation uses.
          const name = `${broker.name}-roomy`;
          note(broker.name);
          await lab.install(other, broker, name);
          const visitor = await watchVisitor(scene, other, broker, name);
          // With no consumer on them, its objects are what the first installation's orphans look like.
          await other.end('SIGKILL');
          const objects = await broker.objects();
          await delay(SWEEPS_MS);
          equal((await broker.objects()).length, objects.length, "one installation removed another's objects");
          await other.start();
          const last = broker.traffic.sends.length;
          await stop(scene, other, broker, name);
          await visitor.check(last);
        }
      } finally {
        await other.end('SIGKILL');
      }
    },
  },

  'broker-rename': {
    weight: 2,
    async inflict({ lab, random, note }) {
      const broker = random.pick([lab.artemis, lab.rabbit]);
      note(broker.name);
      const entries = lab.config.brokers.map((entry) =>
        entry === broker.entry ? { ...entry, name: 'renamed' } : entry,
      );
      const stopAll = () => Promise.all(lab.gateways.map((gateway) => gateway.end('SIGTERM')));
      const objects = await broker.objects();
      await stopAll();
      try {
        await lab.startGateways({ brokers: entries });
        const name = `${broker.name}-roomy`;
        await until(`${name} to fail`, async () => equal(await lab.serving().stateOf(name), 'FAILED'));
        await delay(SWEEPS_MS);
        equal((await broker.objects()).length, objects.length, 'the taps of the old name were swept');
      } finally {
        await stopAll();
      }
      await lab.startGateways();
    },
  },
};
