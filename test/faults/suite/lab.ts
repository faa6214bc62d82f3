import { deepStrictEqual, equal, ok } from 'node:assert/strict';
import { ARTEMIS_VERSIONS, type ArtemisVersion } from '../../../src/sandbox/artemis.ts';
import { startPostgres } from '../../../src/sandbox/postgres.ts';
import type { Period } from '../../checker/record.ts';
import { CONTRACT } from '../../support/contract.ts';
import { artemisBroker, objectsOfTap, pairBroker, rabbitBroker, untilTestEnds } from './brokers.ts';
import { gatewayProcess } from './gateway.ts';
import { startReader } from './reader.ts';
import { startTraffic } from './traffic.ts';
import { until } from './until.ts';
import { wireTo } from './wire.ts';

export const LEASE_MS = 2000;
export const SMALL_BUFFER = 20;

interface LabOptions {
  directory: string;
  version: ArtemisVersion;
  hasPair: boolean;
}

/** Two gateways on one PostgreSQL, and brokers under traffic, each with a roomy tap and (but for the pair) a small one. */
export async function startLab({ directory, version, hasPair }: LabOptions) {
  const starting = [
    untilTestEnds(startPostgres()),
    artemisBroker(version),
    rabbitBroker(),
    hasPair ? pairBroker(ARTEMIS_VERSIONS.find((other) => other !== version)) : null,
  ] as const;
  // Even if one fails, the others must be up before they can be ended.
  await Promise.allSettled(starting);
  const [postgres, ...started] = await Promise.all(starting);

  const state = { isSending: false, isCalm: true, storeTroubledUntil: 0 };
  const problems: { at: number; detail: string }[] = [];
  function onProblem(detail: string, code?: string) {
    // A gateway that wakes may act on what an earlier connection asked, and so supersede the reader's present one.
    if (code === 'SUPERSEDED' && !state.isCalm) return;
    if (code === 'INTERNAL' && Date.now() <= state.storeTroubledUntil) return;
    problems.push({ at: Date.now(), detail });
  }

  const taps = [];
  const brokers = started.filter(Boolean).map((broker) => {
    // A slow machine is no fault, so in the calm it must not overflow a small buffer.
    const hasRoom = () => taps.every((tap) => tap.broker.name !== broker.name || lagOf(tap) < SMALL_BUFFER / 2);
    return { ...broker, traffic: startTraffic(broker.dial, () => state.isSending && (!state.isCalm || hasRoom())) };
  });
  const config = {
    reconcileInterval: '1s',
    leaseTime: `${LEASE_MS}ms`,
    brokers: brokers.map(({ entry }) => entry),
  };
  const database = await postgres.createDatabase();
  const storeWires = [await wireTo(database), await wireTo(database)];
  const newGateway = (name: string, url: string) =>
    gatewayProcess(name, directory, { ...config, store: { url } }, onProblem);
  const gateways = [await newGateway('a', storeWires[0].url), await newGateway('b', storeWires[1].url)];
  const startGateways = (overrides = {}) => Promise.all(gateways.map((gateway) => gateway.start(overrides)));
  const serving = () => gateways.find(({ isServing }) => isServing);

  async function install(gateway, broker, name: string, options = {}) {
    const input = { broker: broker.name, name, source: broker.source, ...options };
    const { installTap } = await gateway.data(CONTRACT.InstallTap, { input });
    equal(installTap.__typename, 'InstallTapSuccess', JSON.stringify(installTap));
  }

  async function readyTap(gateway, name: string) {
    const tap = await gateway.tap(name);
    equal(tap?.status.state, 'READY', `gateway ${gateway.name} says that ${name} is ${JSON.stringify(tap?.status)}`);
    return tap;
  }

  /** The broker has the run's own taps and those given, each whole, and nothing else of Tapline's. */
  async function requireExactly(broker, others = []) {
    const own = taps.filter((tap) => tap.broker === broker).map(({ name }) => readyTap(serving(), name));
    const wanted = [...(await Promise.all(own)), ...others];
    const spell = (objects) => objects.map(({ kind, name }) => `${kind} ${name}`).sort();
    const objects = wanted.flatMap(({ brokerObjects }) => objectsOfTap(broker.vendor, brokerObjects));
    deepStrictEqual(spell(await broker.objects()), spell(objects));
  }

  /** Resolves once each tap has delivered a number that is yet to be sent. */
  async function flowing(which = taps) {
    const next = which.map(({ broker }) => broker.traffic.sends.length + 2);
    await until('capture', () => {
      const stalled = which.filter((tap, at) => lastOf(tap) < next[at]);
      ok(stalled.length === 0, `nothing new comes from ${stalled.map(({ name }) => name)}`);
    });
  }

  async function recovered() {
    for (const broker of brokers)
      await until(`${broker.name} to have whole taps and no more`, () => requireExactly(broker));
    for (const gateway of gateways) {
      for (const { name } of taps) await until(`${name} to be ready`, () => readyTap(gateway, name));
    }
    await flowing();
  }

  await startGateways();
  for (const [at, broker] of brokers.entries()) {
    for (const isSmall of broker.name === 'pair' ? [false] : [false, true]) {
      const name = `${broker.name}-${isSmall ? 'small' : 'roomy'}`;
      await install(gateways[at % 2], broker, name, isSmall ? { buffer: { maxMessages: SMALL_BUFFER } } : {});
      await until(`${name} to be ready`, () => readyTap(serving(), name));
      taps.push({ name, broker, isSmall, mayLose: [] as Period[], log: startReader(name, gateways, onProblem) });
    }
  }
  state.isSending = true;

  const [artemis, rabbit, pair] = brokers;
  return {
    ...{ state, problems, postgres, storeWires, artemis, rabbit, pair, brokers, config, gateways, taps },
    ...{ newGateway, startGateways, serving, install, readyTap, requireExactly, flowing, recovered },
  };
}

export type Lab = Awaited<ReturnType<typeof startLab>>;

export const lastOf = ({ log }): number => log.copies.at(-1)?.number ?? 0;
export const lagOf = (tap): number => tap.broker.traffic.sends.length - lastOf(tap);
