import { matchesAddress } from '../../../access/address-pattern.ts';
import { remember } from '../../../model/memo.ts';
import type { Wildcards } from '../../../model/wildcards.ts';
import { type Pattern, readPattern } from '../inventory/patterns.ts';
import type { MBeans } from '../jolokia/mbeans.ts';
import { type Answer, exec, type JolokiaRequest, read } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import type { Divert, DivertRoutingType } from './divert-model.ts';

export interface DivertRow {
  UniqueName: string;
  RoutingName: string;
  Address: string;
  ForwardingAddress: string;
  Filter: string | null;
  Exclusive: boolean;
  RoutingType: string;
  TransformerClassName: string | null;
  TransformerProperties: Record<string, string> | null;
  /** The broker made it, for a retroactive address. */
  RetroactiveResource: boolean;
}

const ATTRIBUTES: (keyof DivertRow)[] = [
  'UniqueName',
  'RoutingName',
  'Address',
  'ForwardingAddress',
  'Filter',
  'Exclusive',
  'RoutingType',
  'TransformerClassName',
  'TransformerProperties',
  'RetroactiveResource',
];

export const DIVERTS: Pattern = {
  what: 'diverts',
  rows: ({ allDiverts }) => read(allDiverts, ATTRIBUTES),
  key: 'UniqueName',
  names: 'DivertNames',
};

export function listDiverts(node: ArtemisNode): Promise<DivertRow[]> {
  return readPattern(node, DIVERTS);
}

export function divertFrom(row: DivertRow): Divert {
  const className = row.TransformerClassName;
  return {
    name: row.UniqueName,
    address: row.Address,
    forwardingAddress: row.ForwardingAddress,
    filter: row.Filter || null,
    exclusive: row.Exclusive,
    routingType: row.RoutingType as DivertRoutingType,
    routingName: row.RoutingName,
    transformer: className ? { className, properties: { ...row.TransformerProperties } } : null,
  };
}

/** A matching exclusive divert suppresses every other divert on the address. */
export function exclusiveDivertsOn(address: string, diverts: readonly DivertRow[], wildcards: Wildcards): DivertRow[] {
  return diverts.filter((divert) => divert.Exclusive && matchesAddress(divert.Address, address, wildcards));
}

export const byName = remember(
  (diverts: readonly DivertRow[]) => new Map(diverts.map((divert) => [divert.UniqueName, divert])),
  new WeakMap(),
);

type BindingKey = 'bindingNames' | 'bindingList';

export function readBindings(mbeans: MBeans, address: string): Record<BindingKey, JolokiaRequest> {
  return {
    bindingNames: read(mbeans.address(address), 'BindingNames'),
    bindingList: exec(mbeans.broker, 'listBindingsForAddress', address),
  };
}

/** The diverts that an address really routes to: a divert can be listed and yet be bound to nothing. */
export class DivertBindings {
  /** Null when the address does not exist. */
  readonly #names: string[] | null;
  readonly #ids: string[];

  constructor(answers: Record<BindingKey, Answer>, diverts: readonly DivertRow[]) {
    this.#names = answers.bindingNames.optional<string[]>()?.filter((name) => byName(diverts).has(name)) ?? null;
    const list = answers.bindingList.value<string | null>() ?? '';
    this.#ids = [...list.matchAll(/(?:^|,)DivertBinding \[id=(\d+)\]/g)].map(([, id]) => id as string);
  }

  get addressExists(): boolean {
    return this.#names !== null;
  }

  has(name: string): boolean {
    return this.#names ? this.#names.includes(name) : this.#ids.length > 0;
  }

  /**
   * The binding ids that may be those of the named diverts; a reload changes them. The broker lists ids without
   * names and names without ids, but both in one order. Where the two lists do not line up, any id may be theirs.
   */
  idsOf(names: readonly string[]): string[] {
    const bound = this.#names;
    if (bound?.length !== this.#ids.length) return this.#ids;
    return this.#ids.filter((_, index) => names.includes(bound[index] as string));
  }
}
