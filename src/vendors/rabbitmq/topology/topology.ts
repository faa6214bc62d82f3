import type { Scope } from '../../../access/grant.ts';
import { Failure } from '../../../model/failure.ts';
import { remember } from '../../../model/memo.ts';
import { type Place, whole } from '../../../model/place.ts';
import type { Broker } from '../../../port/broker.ts';
import { activeNodes, type Inspection } from '../../../port/fleet.ts';
import type { Item, Listing } from '../../../port/inventory.ts';
import { indexByFields } from '../../../queues/listing/index-by.ts';
import { quoted } from '../../../queues/listing/nodes.ts';
import { isRabbit } from '../broker.ts';
import type { BindingItem, TopologyFacet, TopologyItems, TopologyKind } from './model.ts';

/** `node` is the configured node that was asked; a cluster's nodes all have the same. */
export type TopologyRow<Kind extends TopologyKind> = TopologyItems[Kind] & Item & { broker: string; node: string };

/** The values that fields must have. */
export type Where<Kind extends TopologyKind> = Partial<Record<keyof TopologyItems[Kind], string>>;

/** The broker lists these in one piece only. */
const NOT_BY_VHOST: readonly TopologyKind[] = ['vhosts', 'users', 'permissions', 'topicPermissions'];

/** The switch is exhaustive, so a new kind does not compile until it has a place. */
function placeInTopology(broker: string, kind: TopologyKind, item: TopologyItems[TopologyKind]): Place {
  const vhost = 'vhost' in item ? item.vhost : null;
  switch (kind) {
    case 'vhosts':
      return { broker, vhost, names: [] };
    case 'exchanges':
    case 'queues':
      return { broker, vhost, names: [item.name] };
    case 'bindings':
      return { broker, vhost, names: [item.name, (item as BindingItem).destination] };
    case 'policies':
    case 'operatorPolicies':
    case 'shovels':
    case 'federationUpstreams':
    case 'permissions':
    case 'topicPermissions':
      return whole(broker, vhost);
    case 'users':
      return whole(broker);
  }
}

/**
 * What one RabbitMQ broker has at one moment. Nothing is read before it is asked for. The first vhost that is asked
 * about is read by itself; any other has all vhosts read at once, so a kind costs two reads however many there are.
 */
export class Topology {
  readonly #broker: Broker;
  readonly #inspection: Promise<Inspection>;
  readonly #scope: Scope;
  readonly #lists = remember((kind: TopologyKind) => remember((vhost: string | null) => this.#read(kind, vhost)));
  readonly #firstVhosts = new Map<TopologyKind, string | null>();
  readonly #seesEveryVhost = remember(async (_: null) => this.#facet.seesEveryVhost(await this.#node()));
  readonly #unreadVhosts = remember(async (_: null) => this.#facet.unreadVhosts(await this.#node()));
  readonly #indexes = remember(indexByFields<object>);

  constructor(broker: Broker, inspection: Promise<Inspection>, scope: Scope) {
    this.#scope = scope;
    this.#broker = broker;
    this.#inspection = inspection;
  }

  async list<Kind extends TopologyKind>(kind: Kind, where: Where<Kind> = {}): Promise<TopologyRow<Kind>[]> {
    const { vhost = null } = where as { vhost?: string };
    // The broker is not asked, since its refusal would tell that the vhost exists.
    if (vhost !== null && !this.#scope.covers({ broker: this.#broker.name, vhost, names: [] })) return [];
    const all = await this.#lists(kind)(await this.#vhostToRead(kind, vhost));
    return this.#indexes(all)(where) as TopologyRow<Kind>[];
  }

  /** As `list`, with the node counted as unread if a vhost may be missing. */
  async listing<Kind extends TopologyKind>(kind: Kind, where: Where<Kind>): Promise<Listing<TopologyRow<Kind>>> {
    const rows = await this.list(kind, where);
    const isWhole = 'vhost' in where || (await this.#spansEveryVhost(kind));
    return { rows, unreadNodes: isWhole ? [] : [await this.#node()] };
  }

  async find<Kind extends TopologyKind>(kind: Kind, where: Where<Kind>): Promise<TopologyRow<Kind> | null> {
    const [found] = await this.list(kind, where);
    // The list of vhosts can lack one that exists. Asking within it is refused then.
    if (!found && kind === 'vhosts') await this.list('policies', { vhost: (where as { name: string }).name });
    return found ?? null;
  }

  /** The vhosts that a list of the whole broker leaves out. */
  async unreadVhosts(): Promise<string[]> {
    const unread = await this.#unreadVhosts(null);
    return unread.filter((vhost) => this.#scope.covers({ broker: this.#broker.name, vhost, names: [] }));
  }

  async #spansEveryVhost(kind: TopologyKind): Promise<boolean> {
    try {
      // A user who is told the other vhosts' names also gets the lists that come in one piece whole.
      return (await this.unreadVhosts()).length === 0 || NOT_BY_VHOST.includes(kind);
    } catch (error) {
      // Even the vhosts' names are hidden, or could not be read.
      if (error instanceof Failure) return false;
      throw error;
    }
  }

  async #vhostToRead(kind: TopologyKind, vhost: string | null): Promise<string | null> {
    if (NOT_BY_VHOST.includes(kind)) return null;
    if (!this.#firstVhosts.has(kind)) this.#firstVhosts.set(kind, vhost);
    if (vhost === null || vhost === this.#firstVhosts.get(kind)) return vhost;
    // In the whole list, a vhost that Tapline's user may not see would pass for an empty one.
    return (await this.#seesEveryVhost(null)) ? null : vhost;
  }

  async #read(kind: TopologyKind, vhost: string | null): Promise<object[]> {
    const node = await this.#node();
    const items = await this.#facet.list(node, kind, vhost);
    const broker = this.#broker.name;
    const visible = this.#scope.isNarrowed
      ? items.filter((item) => this.#scope.covers(placeInTopology(broker, kind, item)))
      : items;
    return visible.map((item) => ({ ...item, broker, node }));
  }

  async #node(): Promise<string> {
    return activeNodes(this.#broker, await this.#inspection)[0] as string;
  }

  get #facet(): TopologyFacet {
    if (isRabbit(this.#broker)) return this.#broker.topology;
    throw new Failure('UNSUPPORTED', `Broker ${quoted([this.#broker.name])} has no vhosts or exchanges.`);
  }
}
