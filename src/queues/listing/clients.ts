import type { Scope } from '../../access/grant.ts';
import { Failure } from '../../model/failure.ts';
import { remember } from '../../model/memo.ts';
import type { Broker } from '../../port/broker.ts';
import type { ClientItems, ClientKind } from '../../port/clients.ts';
import { activeNodes, type Inspection } from '../../port/fleet.ts';
import type { Listing } from '../../port/inventory.ts';
import { indexByFields } from './index-by.ts';
import { askEach, isUnread } from './nodes.ts';

/** `key` and `connectionKey` are unique on the broker, over all its nodes. */
export type ClientRow<Kind extends ClientKind> = ClientItems[Kind] & { broker: string; node: string };

export type Attached = ClientRow<'consumers'> | ClientRow<'producers'>;
type AnyRow = Attached | ClientRow<'connections'>;

/** Who is attached to one broker at one moment, within a scope. Nothing is read before it is asked for, or twice. */
export class Clients {
  readonly #broker: Broker;
  readonly #inspection: Promise<Inspection>;
  readonly #scope: Scope;
  readonly #lists = remember((kind: ClientKind) => this.#read(kind));
  readonly #indexes = remember(indexByFields<AnyRow>);

  constructor(broker: Broker, inspection: Promise<Inspection>, scope: Scope) {
    this.#broker = broker;
    this.#inspection = inspection;
    this.#scope = scope;
  }

  async list<Kind extends ClientKind>(
    kind: Kind,
    where: Partial<ClientItems[Kind]> = {},
  ): Promise<Listing<ClientRow<Kind>>> {
    const { rows, unreadNodes } = await this.#lists(kind);
    return { rows: this.#indexes(rows)(where) as unknown as ClientRow<Kind>[], unreadNodes };
  }

  async #read(kind: ClientKind): Promise<Listing<AnyRow>> {
    const { clients, name: broker } = this.#broker;
    if (!clients) throw new Failure('UNSUPPORTED', "Tapline cannot list this broker's clients.");
    const inspection = await this.#inspection;
    const answers = await askEach(activeNodes(this.#broker, inspection), (node) => clients.list(node, kind));
    const rows = answers.flatMap(({ node, value }) =>
      value.map((item) => ({
        ...{ ...item, broker, node, key: `${item.key}@${node}` },
        ...('connectionKey' in item &&
          item.connectionKey !== null && { connectionKey: `${item.connectionKey}@${node}` }),
      })),
    ) as AnyRow[];
    const unreadNodes = inspection.nodes
      .filter((node) => (node.active ? !answers.some((each) => each.node === node.name) : isUnread(node, inspection)))
      .map(({ name }) => name);
    return { rows: await this.#visible(kind, rows), unreadNodes };
  }

  /** A connection shows with any of its consumers and producers. */
  async #visible(kind: ClientKind, rows: AnyRow[]): Promise<AnyRow[]> {
    if (!this.#scope.isNarrowed) return rows;
    const attached = kind === 'connections' ? await Promise.all([this.list('consumers'), this.list('producers')]) : [];
    const inUse = new Set(attached.flatMap((each) => each.rows.map(({ connectionKey }) => connectionKey)));
    return rows.filter((row) => inUse.has(row.key) || this.#covers(row));
  }

  #covers({ broker, vhost, placeName }: AnyRow): boolean {
    return this.#scope.covers({ broker, vhost, names: typeof placeName === 'string' ? [placeName] : 'ALL' });
  }
}
