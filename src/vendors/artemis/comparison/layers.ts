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
  readonly #all = new Map<string, Layer>();
  readonly #matches: Matches;

  constructor(kind: SettingKind, file: BrokerFile, records: readonly Routing[]) {
    this.kind = kind;
    this.section = file.sections[kind];
    this.isClosed =
      !file.isFragment && this.section.coverage === 'COMPLETE' && isPlain(this.section) && !file.matchDoubt;
    const { entries, coverage } = this.section;
    const ours = new Map(records.filter((record) => record.kind === kind).map((record) => [record.name, record]));
    for (const match of [...entries.keys(), ...ours.keys(), ...(this.isClosed ? ['#'] : [])]) {
      const record = ours.get(match);
      this.#all.set(match, { match, entry: entries.get(match), record, recorded: record && recordedFields(record) });
    }
    this.#matches = new Matches(this.#all.keys());
    for (const layer of this.#all.values()) {
      if (!layer.entry && coverage !== 'COMPLETE') continue;
      const obstacle = file.matchDoubt ?? whyNotUnderstood(layer.match);
      if (obstacle) this.obscure.set(layer, obstacle);
      else this.compared.set(layer.match, this.#place(layer));
    }
  }

  get addresses(): string[] {
    return [...this.compared.values()].flatMap(({ address, sibling }) => (sibling ? [address, sibling] : [address]));
  }

  /** Those that apply to the address, the winner first. */
  over(address: string): Layer[] {
    return this.#matches.over(address).map((match) => this.#all.get(match) as Layer);
  }

  #place(layer: Layer): PlacedLayer {
    const address = this.#matches.probe(layer.match);
    const chain = this.over(address);
    const own = chain.indexOf(layer);
    const wins = (other: Layer, index: number): boolean => index < own || areTied(other.match, layer.match);
    return {
      ...layer,
      address,
      sibling: siblingAddress(layer.match),
      above: chain.filter(wins),
      below: chain.filter((other, index) => index > own && !wins(other, index)),
    };
  }
}
