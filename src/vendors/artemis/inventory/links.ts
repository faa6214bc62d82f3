import { matchesAddress } from '../../../access/address-pattern.ts';
import { remember } from '../../../model/memo.ts';
import type { Listing } from '../../../port/inventory.ts';
import { indexBy } from '../../../queues/listing/index-by.ts';
import { sourceOf, targetsOf } from '../places.ts';
import type { Divert } from '../routing/divert-model.ts';
import { indexByMatch, isPattern } from './address-index.ts';
import type { Inventory, NamedListing, Row } from './inventory.ts';
import type { ItemKind, Items } from './model.ts';

type Link<Kind extends ItemKind> = (key: string) => Promise<Listing<Row<Kind>>>;

/** How a broker's objects refer to each other. Each link is indexed once, so following it from every row is cheap. */
export class Links {
  readonly #inventory: Inventory;

  constructor(inventory: Inventory) {
    this.#inventory = inventory;
  }

  readonly queuesOf = this.#byKeys('queues', indexBy, ({ address }) => [address]);
  readonly bridgesFrom = this.#byKeys('bridges', indexBy, ({ queue }) => [queue]);
  readonly divertsFrom = this.#byKeys(
    'diverts',
    (rows, keysOf) => indexByMatch(rows, keysOf, this.#inventory.wildcards),
    (divert) => [sourceOf(divert)],
  );
  readonly divertsTo = this.#byKeys('diverts', indexBy, targetsOf);

  readonly #covered = this.#link('addresses', ({ rows, named }) => {
    const { wildcards } = this.#inventory;
    return remember((match) =>
      isPattern(match, wildcards) ? rows.filter(({ name }) => matchesAddress(match, name, wildcards)) : named(match),
    );
  });

  sourcesOf(divert: Divert): Promise<Listing<Row<'addresses'>>> {
    return this.#covered(sourceOf(divert));
  }

  async targetsOf(divert: Divert): Promise<Listing<Row<'addresses'>>> {
    const { named, unreadNodes } = await this.#inventory.list('addresses');
    return { rows: targetsOf(divert).flatMap(named), unreadNodes };
  }

  /** An object may be defined differently on each node, and is linked as any of them has it. */
  #byKeys<Kind extends ItemKind>(
    kind: Kind,
    index: typeof indexBy,
    keysOf: (item: Items[Kind]) => string[],
  ): Link<Kind> {
    return this.#link(kind, ({ rows }) => index(rows, ({ perNode }) => perNode.flatMap(({ item }) => keysOf(item))));
  }

  #link<Kind extends ItemKind>(
    kind: Kind,
    index: (all: NamedListing<Kind>) => (key: string) => Row<Kind>[],
  ): Link<Kind> {
    const indexed = remember(index);
    return async (key) => {
      const all = await this.#inventory.list(kind);
      return { rows: indexed(all)(key), unreadNodes: all.unreadNodes };
    };
  }
}
