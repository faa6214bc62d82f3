import { fromStock, toStock, type Wildcards } from '../../../model/wildcards.ts';
import type { Routing } from '../routing/model.ts';
import { siblingAddress } from '../settings/effective.ts';
import type { FileEntry, Section } from './entries.ts';
import { type Fields, recordedFields } from './fields.ts';
import { type BrokerFile, isPlain } from './file.ts';
import { areTied, Matches, whyNotUnderstood } from './matches.ts';

export type SettingKind = 'ADDRESS_SETTING' | 'SECURITY_SETTING';

/** One match, as the file and our records have it. */
export interface Layer {
  match: string;
  /** The match in the stock syntax. */
  pattern: string;
  entry: FileEntry | undefined;
  record: Routing | undefined;
  recorded: Fields | undefined;
}

/** A layer among the others, at an address that shows it. */
export interface PlacedLayer extends Layer {
  address: string;
  /** An address just outside the match; null if none is. */
  sibling: string | null;
  /** Those that win, or may win, at `address`. */
  above: Layer[];
  /** Those that it inherits from, the nearest first. */
  below: Layer[];
}

/** Every match of one kind that the file or a record names. The broker lists none. */
export class Layers {
  readonly kind: SettingKind;
  readonly section: Section;
  /** Whether the file accounts for every value, inherited ones too. */
  readonly isClosed: boolean;
  /** Those in scope that can be looked at, by match. */
  readonly compared = new Map<string, PlacedLayer>();
  /** Those in scope that cannot, each with the reason. */
  readonly obscure = new Map<Layer, string>();
  readonly wildcards: Wildcards;
  /** By pattern. */
  readonly #all = new Map<string, Layer>();
  readonly #matches: Matches;

  constructor(kind: SettingKind, file: BrokerFile & { wildcards: Wildcards }, records: readonly Routing[]) {
    this.kind = kind;
    this.wildcards = file.wildcards;
    this.section = file.sections[kind];
    this.isClosed =
      !file.isFragment && this.section.coverage === 'COMPLETE' && isPlain(this.section) && !file.matchDoubt;
    const { entries, coverage } = this.section;
    const ours = new Map(records.filter((record) => record.kind === kind).map((record) => [record.name, record]));
    for (const match of [...entries.keys(), ...ours.keys(), ...(this.isClosed ? [file.wildcards.anyWords] : [])]) {
      const record = ours.get(match);
      const pattern = toStock(match, file.wildcards);
      this.#all.set(pattern, {
        match,
        pattern,
        entry: entries.get(match),
        record,
        recorded: record && recordedFields(record),
      });
    }
    this.#matches = new Matches(this.#all.keys());
    for (const layer of this.#all.values()) {
      if (!layer.entry && coverage !== 'COMPLETE') continue;
      const obstacle = file.matchDoubt ?? whyNotUnderstood(layer.pattern);
      if (obstacle) this.obscure.set(layer, obstacle);
      else this.compared.set(layer.match, this.#place(layer));
    }
  }

  get addresses(): string[] {
    return [...this.compared.values()].flatMap(({ address, sibling }) => (sibling ? [address, sibling] : [address]));
  }

  /** Those that apply to the address, the winner first. */
  over(address: string): Layer[] {
    return this.#matches.over(toStock(address, this.wildcards)).map((pattern) => this.#all.get(pattern) as Layer);
  }

  #place(layer: Layer): PlacedLayer {
    const address = fromStock(this.#matches.probe(layer.pattern), this.wildcards);
    const chain = this.over(address);
    const own = chain.indexOf(layer);
    const wins = (other: Layer, index: number): boolean => index < own || areTied(other.pattern, layer.pattern);
    return {
      ...layer,
      address,
      sibling: siblingAddress(layer.match, this.wildcards),
      above: chain.filter(wins),
      below: chain.filter((other, index) => index > own && !wins(other, index)),
    };
  }
}
