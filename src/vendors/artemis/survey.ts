import { once, remember } from '../../model/memo.ts';
import { indexBy } from '../../queues/listing/index-by.ts';
import { addressesStarting } from './inventory/addresses.ts';
import { listBridges } from './inventory/bridges.ts';
import type { BridgeItem, RoutingType } from './inventory/model.ts';
import { readPattern } from './inventory/patterns.ts';
import { pooling } from './inventory/pooling.ts';
import { type QueueRow, queueRows } from './inventory/queues.ts';
import { read } from './jolokia/protocol.ts';
import type { ArtemisNode } from './node.ts';
import { DivertIndex } from './routing/divert-index.ts';
import { listDiverts } from './routing/read-diverts.ts';
import { effectiveSettings } from './settings/effective.ts';

export interface AddressRow {
  Address: string;
  RoutingTypes: RoutingType[];
  /** Its queues, and the diverts that take from it. */
  BindingNames: string[];
  Temporary: boolean;
  Internal: boolean;
}

const OF_ADDRESS = ['RoutingTypes', 'BindingNames', 'Temporary', 'Internal'];
/** Up to this many resources, asking by name spares a large broker its lists. */
const FEW = 4;

/** What one node has, for all the resources of one observation. Nothing is read before it is asked for, and nothing twice. */
export class Survey {
  readonly node: ArtemisNode;
  /** For what the broker tells only of one address at a time. */
  readonly pooled: Pick<ArtemisNode, 'query'>;
  readonly #isNarrow: boolean;

  constructor(node: ArtemisNode, resourceCount = 1) {
    this.node = node;
    this.pooled = pooling(node);
    this.#isNarrow = resourceCount <= FEW;
  }

  readonly facts = once(async () => (await this.node.query(() => ({}))).facts);
  readonly queues = once(() => queueRows(this.node, null));
  readonly addresses = once(() => readPattern<AddressRow>(this.node, addressesStarting('', OF_ADDRESS)));
  readonly bridges = once(() => listBridges(this.node));
  readonly diverts = once(async () => {
    const [rows, { wildcards }] = await Promise.all([listDiverts(this.node), this.facts()]);
    return new DivertIndex(rows, wildcards);
  });
  readonly settings = remember((address: string) => effectiveSettings(this.pooled, address));

  /** Only their names are kept: their parameters may hold secrets. */
  readonly connectors = once(async () => {
    const { answers } = await this.node.query(({ broker }) => ({ all: read(broker, 'ConnectorsAsJSON') }));
    return new Set(answers.all.json<{ name: string }[]>().map(({ name }) => name));
  });

  readonly address = remember(async (name: string): Promise<AddressRow | null> => {
    if (!this.#isNarrow) return (await this.#addressesNamed())(name)[0] ?? null;
    const { answers } = await this.node.query((mbeans) => ({
      one: read(mbeans.address(name), ['Address', ...OF_ADDRESS]),
    }));
    return answers.one.optional<AddressRow>();
  });

  readonly queue = remember(async (name: string) => (await this.#queuesWith('name', name))[0] ?? null);

  queuesOn(address: string): Promise<QueueRow[]> {
    return this.#queuesWith('address', address);
  }

  async bridge(name: string): Promise<BridgeItem | null> {
    return (await this.#bridgesBy('name'))(name)[0] ?? null;
  }

  async bridgesFrom(queue: string): Promise<BridgeItem[]> {
    return (await this.#bridgesBy('queue'))(queue);
  }

  readonly #addressesNamed = once(async () => indexBy(await this.addresses(), ({ Address }) => [Address]));
  readonly #queuesBy = remember(async (key: 'name' | 'address') => indexBy(await this.queues(), (row) => [row[key]]));
  readonly #bridgesBy = remember(async (key: 'name' | 'queue') => indexBy(await this.bridges(), (row) => [row[key]]));

  async #queuesWith(field: 'name' | 'address', value: string): Promise<QueueRow[]> {
    if (!this.#isNarrow) return (await this.#queuesBy(field))(value);
    return (await queueRows(this.node, { field, value })).filter((row) => row[field] === value);
  }
}
