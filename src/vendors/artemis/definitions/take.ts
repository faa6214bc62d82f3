import { isDeepStrictEqual } from 'node:util';
import type { Resource } from '../../../model/resource.ts';
import { listBridges } from '../inventory/bridges.ts';
import type { ArtemisNode } from '../node.ts';
import { type Document, FORMAT, VERSION } from './document.ts';
import { byName, type NodeState, readState } from './state.ts';

/** Keeps equal values once. */
class Pool<Value> {
  readonly values: Value[] = [];
  readonly #indexes = new Map<string, number>();

  indexOf(value: Value): number {
    const key = JSON.stringify(value);
    if (!this.#indexes.has(key)) this.#indexes.set(key, this.values.push(value) - 1);
    return this.#indexes.get(key) as number;
  }
}

function saved<One extends { isSaved: boolean }>(objects: ReadonlyMap<string, One>): One[] {
  return [...objects.values()].filter(({ isSaved }) => isSaved);
}

function topology(states: readonly NodeState[]) {
  const differing = new Set<string>();

  /** The first of each name. Names whose objects disagree are added to `differing`. */
  function union<One extends { name: string }>(objectsOf: (state: NodeState) => One[]): Map<string, One> {
    const first = new Map<string, One>();
    for (const object of states.flatMap(objectsOf)) {
      if (!first.has(object.name)) first.set(object.name, object);
      else if (!isDeepStrictEqual(first.get(object.name), object)) differing.add(object.name);
    }
    return byName(first);
  }

  const queues = [...union((state) => saved(state.queues).map(({ queue }) => queue)).values()];
  const diverts = [...union((state) => saved(state.diverts).map(({ divert }) => divert)).values()];
  const addresses = union((state) =>
    saved(state.addresses).map(({ name, routingTypes }) => ({
      name,
      routingTypes,
      values: Object.fromEntries(byName(Object.entries(state.settings.get(name) ?? {}))),
      grants: state.grants.get(name) ?? [],
    })),
  );
  // A queue may come from another node than its address, or be newer than the list of addresses.
  for (const { address, routingType } of queues) {
    const parent = addresses.get(address);
    if (parent) parent.routingTypes = [...new Set([...parent.routingTypes, routingType])].sort();
  }
  return { addresses: [...addresses.values()], queues, diverts, differing: [...differing].sort() };
}

export async function takeBackup(nodes: readonly ArtemisNode[], owned: readonly Resource[]): Promise<Document> {
  const [states, bridges] = await Promise.all([
    Promise.all(nodes.map(readState)),
    Promise.all(nodes.map((node) => listBridges(node))),
  ]);
  const { addresses, queues, diverts, differing } = topology(states);
  const settings = new Pool<Document['effectiveSettings'][number]>();
  const rights = new Pool<Document['effectiveGrants'][number]>();
  const { facts } = states[0] as NodeState;
  const ours = owned.filter(({ intent }) => intent === 'present').sort((a, b) => (a.name < b.name ? -1 : 1));
  return {
    format: FORMAT,
    version: VERSION,
    brokerVersion: facts.Version,
    ...(facts.knowsWildcards && { wildcards: facts.wildcards }),
    nodes: nodes.map(({ name }) => name),
    differing,
    bridges: [...new Set(bridges.flat().map(({ name }) => name))].sort(),
    addresses: addresses.map(({ values, grants, ...address }) => ({
      ...address,
      settings: settings.indexOf(values),
      grants: rights.indexOf(grants),
    })),
    queues,
    diverts,
    addressSettings: ours.flatMap(({ kind, name, spec }) =>
      kind === 'ADDRESS_SETTING' ? { name, values: spec.values } : [],
    ),
    securitySettings: ours.flatMap(({ kind, name, spec }) =>
      kind === 'SECURITY_SETTING' ? { name, grants: spec.grants } : [],
    ),
    effectiveSettings: settings.values,
    effectiveGrants: rights.values,
  };
}
