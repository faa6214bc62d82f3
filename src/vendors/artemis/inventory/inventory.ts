import { isDeepStrictEqual } from 'node:util';
import { Scope } from '../../../access/grant.ts';
import { Failure } from '../../../model/failure.ts';
import { invalid } from '../../../model/input.ts';
import { remember } from '../../../model/memo.ts';
import { STOCK_WILDCARDS, type Wildcards } from '../../../model/wildcards.ts';
import type { Broker } from '../../../port/broker.ts';
import { activeNodes, type Inspection } from '../../../port/fleet.ts';
import { type Listing, MAX_NAME_LENGTH } from '../../../port/inventory.ts';
import { indexBy } from '../../../queues/listing/index-by.ts';
import { askEach, type NodeAnswer, quoted } from '../../../queues/listing/nodes.ts';
import { isArtemis } from '../broker.ts';
import { endsOf, onArtemis } from '../places.ts';
import type { SettingValues } from '../settings/address-settings.ts';
import type { Grant } from '../settings/grant.ts';
import { mergeNodes } from './merge.ts';
import type { InventoryFacet, ItemKind, Items, Listed, Usage } from './model.ts';

export type Row<Kind extends ItemKind> = Listed<Items[Kind]>;

export interface NamedListing<Kind extends ItemKind> extends Listing<Row<Kind>> {
  named(name: string): Row<Kind>[];
}

function checkLength(field: string, name: string): void {
  if (name.length > MAX_NAME_LENGTH) throw invalid(field, `may have ${MAX_NAME_LENGTH} characters at most`);
}

/** The addresses that an item touches. A bridge also touches its queue's. */
const ADDRESSES: { [Kind in ItemKind]: (item: Items[Kind]) => string[] } = {
  addresses: ({ name }) => [name],
  queues: ({ address }) => [address],
  topicSubscriptions: ({ address }) => [address],
  diverts: endsOf,
  bridges: ({ forwardingAddress }) => (forwardingAddress === null ? [] : [forwardingAddress]),
};

/** What one broker has within a scope, at one moment. Nothing is read before it is asked for, and nothing twice. */
export class Inventory {
  readonly #broker: Broker;
  readonly #inspection: Promise<Inspection>;
  readonly #scope: Scope;
  readonly #lists = remember((kind: ItemKind) => this.#list(kind));
  readonly #effective = new Map<string, Promise<unknown>>();
  readonly #deadLetters = remember((_: null) => this.#askAll((facet, node) => facet.deadLetterAddresses(node)));

  constructor(broker: Broker, inspection: Promise<Inspection>, scope = Scope.EVERYTHING) {
    this.#scope = scope;
    this.#broker = broker;
    this.#inspection = inspection;
  }

  get wildcards(): Wildcards {
    return this.#broker.wildcards?.() ?? STOCK_WILDCARDS;
  }

  list<Kind extends ItemKind>(kind: Kind): Promise<NamedListing<Kind>> {
    return this.#lists(kind) as Promise<unknown> as Promise<NamedListing<Kind>>;
  }

  /** For one of many lookups: it reads the whole list, once. */
  async find<Kind extends ItemKind>(kind: Kind, name: string): Promise<Row<Kind> | null> {
    return this.#pick(await this.list(kind), name);
  }

  /** For a lookup by itself: it spares the broker the rest of the list. */
  async findAlone<Kind extends ItemKind>(kind: Kind, name: string): Promise<Row<Kind> | null> {
    checkLength('name', name);
    return this.#pick(await this.#list(kind, name), name);
  }

  /** Whatever the scope, for Tapline's own records. Pass the rows through `visible` before a caller gets them. */
  async listAll<Kind extends ItemKind>(kind: Kind, name?: string): Promise<Listing<Row<Kind>>> {
    const { answers, unreadNodes } = await this.#askAll((facet, node) => facet.list(node, kind, name));
    return { rows: mergeNodes(this.#broker.name, answers, unreadNodes), unreadNodes };
  }

  /** Nodes may define a name differently, and a row shows them all, so each has to be within the scope. */
  async visible<Kind extends ItemKind, One extends Row<Kind>>(kind: Kind, rows: One[]): Promise<One[]> {
    if (this.#scope.hasEveryName) return rows;
    const queues = kind === 'bridges' && rows.length > 0 ? await this.list('queues') : null;
    const isCovered = (item: Items[Kind]): boolean =>
      this.#covers(...ADDRESSES[kind](item)) && (!('queue' in item) || Boolean(queues?.named(item.queue).length));
    return rows.filter(({ perNode }) => perNode.every(({ item }) => isCovered(item)));
  }

  async usage(): Promise<Listing<Listed<Usage>>> {
    const { answers, unreadNodes } = await this.#askAll((facet, node) => facet.usage(node));
    return { rows: mergeNodes(this.#broker.name, answers, unreadNodes), unreadNodes };
  }

  addressSettings(address: string, node?: string | null): Promise<SettingValues | null> {
    return this.#agreed('addressSettings', address, node ?? null) as Promise<SettingValues | null>;
  }

  grants(address: string, node?: string | null): Promise<Grant[] | null> {
    return this.#agreed('grants', address, node ?? null) as Promise<Grant[] | null>;
  }

  /** Its sources may lie outside the scope, since the answer names none. */
  async takesDeadLetters({ address, name }: Row<'queues'>): Promise<boolean> {
    const { answers, unreadNodes } = await this.#deadLetters(null);
    if (answers.some(({ value }) => value.has(address) || value.has(`${address}::${name}`))) return true;
    if (unreadNodes.length > 0) throw this.#unread(unreadNodes, 'where its dead letters go is unknown');
    return false;
  }

  async #list<Kind extends ItemKind>(kind: Kind, name?: string): Promise<NamedListing<Kind>> {
    const { rows: all, unreadNodes } = await this.listAll(kind, name);
    const rows = await this.visible(kind, all);
    return { rows, unreadNodes, named: indexBy(rows, (row) => [row.name]) };
  }

  #covers(...addresses: string[]): boolean {
    return this.#scope.covers(onArtemis(this.#broker.name, ...addresses));
  }

  #pick<Kind extends ItemKind>({ named, unreadNodes }: NamedListing<Kind>, name: string): Row<Kind> | null {
    const [row = null] = named(name);
    if (row || unreadNodes.length === 0) return row;
    throw this.#unread(unreadNodes, `whether it has ${JSON.stringify(name)} is unknown. No other node has it`);
  }

  #agreed(what: 'addressSettings' | 'grants', address: string, node: string | null): Promise<unknown> {
    const key = JSON.stringify([what, address, node]);
    const value = this.#effective.get(key) ?? this.#readAgreed(what, address, node);
    this.#effective.set(key, value);
    return value;
  }

  /** One value stands for the broker only if every node that may be active gives it. */
  async #readAgreed(what: 'addressSettings' | 'grants', address: string, only: string | null): Promise<unknown> {
    checkLength('address', address);
    if (!address) throw invalid('address', 'must not be empty');
    if (!this.#covers(address)) return null;
    const { answers, unreadNodes } = await this.#askAll<unknown>((facet, node) => facet[what](node, address), only);
    const [first, ...others] = answers as [NodeAnswer<unknown>, ...NodeAnswer<unknown>[]];
    if (unreadNodes.length > 0) throw this.#unread(unreadNodes, 'its values are unknown. Pass `node` to ask another');
    const differing = others.filter(({ value }) => !isDeepStrictEqual(value, first.value)).map(({ node }) => node);
    if (differing.length === 0) return first.value;
    throw new Failure(
      'CONFLICT',
      `For ${JSON.stringify(address)}, node ${quoted([first.node])} has other values than ${quoted(differing)}. Pass \`node\` to ask each.`,
    );
  }

  /** Rejects unless some node answers. */
  async #askAll<Value>(
    ask: (facet: InventoryFacet, node: string) => Promise<Value>,
    only: string | null = null,
  ): Promise<{ answers: NodeAnswer<Value>[]; unreadNodes: string[] }> {
    const { name, nodeNames } = this.#broker;
    if (!isArtemis(this.#broker))
      throw new Failure('UNSUPPORTED', `Tapline cannot list what broker ${quoted([name])} has.`);
    const { inventory } = this.#broker;
    if (only !== null && !nodeNames.includes(only)) {
      const message = `Broker ${quoted([name])} has no node ${quoted([only])}. It has: ${quoted(nodeNames)}.`;
      throw new Failure('NOT_FOUND', message, { field: 'node' });
    }
    if (nodeNames.length === 1) {
      // With no node to choose, the read need not wait for the inspection: it fails by itself on one that is passive.
      const node = nodeNames[0] as string;
      const refuseDuplicate = this.#inspection.then((seen) => seen.duplicateOf && activeNodes(this.#broker, seen));
      const [value] = await Promise.all([ask(inventory, node), refuseDuplicate]);
      return { answers: [{ node, value }], unreadNodes: [] };
    }

    const inspection = await this.#inspection;
    const active = activeNodes(this.#broker, inspection);
    if (only !== null && !active.includes(only)) {
      const message = `Node ${quoted([only])} is passive or cannot be read. Active: ${quoted(active)}.`;
      throw new Failure('BROKER_UNREACHABLE', message, { field: 'node' });
    }

    const answers = await askEach(only === null ? active : [only], (node) => ask(inventory, node));
    const expected = only === null ? inspection.nodes.filter((node) => node.active !== false) : [];
    const unreadNodes = expected.map((node) => node.name).filter((node) => !answers.some((each) => each.node === node));
    return { answers, unreadNodes };
  }

  #unread(nodes: readonly string[], consequence: string): Failure {
    const broker = quoted([this.#broker.name]);
    return new Failure('BROKER_UNREACHABLE', `Node ${quoted(nodes)} of ${broker} cannot be read, so ${consequence}.`);
  }
}
