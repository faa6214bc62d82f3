import { deepStrictEqual, equal, ok } from 'node:assert/strict';
import { ARTEMIS_VERSIONS, type ArtemisVersion } from '../../../src/sandbox/artemis.ts';
import { startPostgres } from '../../../src/sandbox/postgres.ts';
import type { Period } from '../../checker/record.ts';
import { CONTRACT } from '../../support/contract.ts';
import { gatewayProcess } from './gateway.ts';
import { startReader } from './reader.ts';
import { artemisSite, objectsOfTap, pairSite, rabbitSite, untilTestEnds } from './sites.ts';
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
    artemisSite(version),
    rabbitSite(),
    hasPair ? pairSite(ARTEMIS_VERSIONS.find((other) => other !== version)) : null,
  ] as const;
  // Even if one fails, the others must be up before they can be ended.
  await Promise.allSettled(starting);
  const [postgres, ...brokers] = await Promise.all(starting);

  const state = { isSending: false, isCalm: true, storeTroubledUntil: 0 };
  const problems: { at: number; detail: string }[] = [];
  function onProblem(detail: string, code?: string) {
    // A gateway that wakes may act on what an earlier connection asked, and so supersede the reader's present one.
    if (code === 'SUPERSEDED' && !state.isCalm) return;
    if (code === 'INTERNAL' && Date.now() <= state.storeTroubledUntil) return;
    problems.push({ at: Date.now(), detail });
  }

  const taps = [];
  const sites = brokers.filter(Boolean).map((site) => {
    // A slow machine is no fault, so in the calm it must not overflow a small buffer.
    const hasRoom = () => taps.every((tap) => tap.site.name !== site.name || lagOf(tap) < SMALL_BUFFER / 2);
    return { ...site, traffic: startTraffic(site.dial, () => state.isSending && (!state.isCalm || hasRoom())) };
  });
  const config = {
    reconcileInterval: '1s',
    leaseTime: `${LEASE_MS}ms`,
    brokers: sites.map(({ entry }) => entry),
  };
  const database = await postgres.createDatabase();
  const storeWires = [await wireTo(database), await wireTo(database)];
  const newGateway = (name: string, url: string) =>
    gatewayProcess(name, directory, { ...config, store: { url } }, onProblem);
  const gateways = [await newGateway('a', storeWires[0].url), await newGateway('b', storeWires[1].url)];
  const startGateways = (overrides = {}) => Promise.all(gateways.map((gateway) => gateway.start(overrides)));
  const serving = () => gateways.find(({ isServing }) => isServing);

  async function install(gateway, site, name: string, options = {}) {
    const input = { broker: site.name, name, source: site.source, ...options };
    const { installTap } = await gateway.data(CONTRACT.InstallTap, { input });
    equal(installTap.__typename, 'InstallTapSuccess', JSON.stringify(installTap));
  }

  async function readyTap(gateway, name: string) {
    const tap = await gateway.tap(name);
    equal(tap?.status.state, 'READY', `gateway ${gateway.name} says that ${name} is ${JSON.stringify(tap?.status)}`);
    return tap;
  }

  /** The broker has the standing taps and those given, each whole, and nothing else of Tapline's. */
  async function requireExactly(site, others = []) {
    const standing = taps.filter((tap) => tap.site === site).map(({ name }) => readyTap(serving(), name));
    const wanted = [...(await Promise.all(standing)), ...others];
    const spell = (objects) => objects.map(({ kind, name }) => `${kind} ${name}`).sort();
    const objects = wanted.flatMap(({ brokerObjects }) => objectsOfTap(site.vendor, brokerObjects));
    deepStrictEqual(spell(await site.objects()), spell(objects));
  }

  /** Resolves once each tap has delivered a number that is yet to be sent. */
  async function flowing(which = taps) {
    const next = which.map(({ site }) => site.traffic.sends.length + 2);
    await until('capture', () => {
      const stalled = which.filter((tap, at) => lastOf(tap) < next[at]);
      ok(stalled.length === 0, `nothing new comes from ${stalled.map(({ name }) => name)}`);
    });
  }

  async function recovered() {
    for (const site of sites) await until(`${site.name} to have whole taps and no more`, () => requireExactly(site));
    for (const gateway of gateways) {
      for (const { name } of taps) await until(`${name} to be ready`, () => readyTap(gateway, name));
    }
    await flowing();
  }

  await startGateways();
  for (const [at, site] of sites.entries()) {
    for (const isSmall of site.name === 'pair' ? [false] : [false, true]) {
      const name = `${site.name}-${isSmall ? 'small' : 'roomy'}`;
      await install(gateways[at % 2], site, name, isSmall ? { buffer: { maxMessages: SMALL_BUFFER } } : {});
      await until(`${name} to be ready`, () => readyTap(serving(), name));
      taps.push({ name, site, isSmall, mayLose: [] as Period[], log: startReader(name, gateways, onProblem) });
    }
  }
  state.isSending = true;

  const [artemis, rabbit, pair] = sites;
  return {
    ...{ state, problems, postgres, storeWires, artemis, rabbit, pair, sites, config, gateways, taps },
    ...{ newGateway, startGateways, serving, install, readyTap, requireExactly, flowing, recovered },
  };
}

export type Lab = Awaited<ReturnType<typeof startLab>>;

export const lastOf = ({ log }): number => log.copies.at(-1)?.number ?? 0;
export const lagOf = (tap): number => tap.site.traffic.sends.length - lastOf(tap);
