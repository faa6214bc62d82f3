import { Failure } from '../model/failure.ts';
import type { Place } from '../model/place.ts';
import type { Narrowing, Principal } from '../model/principal.ts';
import type { Resource } from '../model/resource.ts';
import type { AuthSettings } from '../model/settings.ts';
import { RESERVED_PREFIX } from '../model/tap.ts';
import type { Wildcards } from '../model/wildcards.ts';
import type { Broker } from '../port/broker.ts';
import { placeOfResource, vendorOf } from '../port/registry.ts';
import type { ResourceRecords } from '../store/resources/resources.ts';
import { containsPattern, matchesAddress } from './address-pattern.ts';

/** A limit for reading a list whole. */
export const UNLIMITED = 2 ** 31 - 1;

/**
 * Decides what a grant covers. Nothing else reads a `Narrowing`. A service that reaches brokers or their records has
 * `within(scope)`, which gives the same service for a caller with that scope.
 */
export class Scope {
  static readonly EVERYTHING = new Scope(undefined);

  readonly isNarrowed: boolean;
  readonly hasEveryName: boolean;
  readonly #narrowing: Narrowing;

  constructor(narrowing: Narrowing | undefined) {
    this.#narrowing = narrowing ?? {};
    this.isNarrowed = narrowing !== undefined;
    this.hasEveryName = narrowing?.addresses?.includes('#') ?? true;
  }

  covers({ broker, vhost, names }: Place): boolean {
    const { brokers, vhosts, addresses = [] } = this.#narrowing;
    if (brokers && !brokers.includes(broker)) return false;
    if (vhosts && !(vhost === null ? names !== 'ALL' && this.#mixesKinds : vhosts.includes(vhost))) return false;
    if (this.hasEveryName) return true;
    // An address with wildcards stands for all that it matches. In a vhost they are letters.
    const holds = vhost === null ? containsPattern : matchesAddress;
    // Tapline's own names have dots between their words, whatever the broker's syntax.
    const syntaxOf = (name: string) =>
      name.startsWith(RESERVED_PREFIX) ? undefined : this.#narrowing.syntaxes?.of(broker);
    return names !== 'ALL' && names.every((name) => addresses.some((pattern) => holds(pattern, name, syntaxOf(name))));
  }

  coversResource(resource: Resource): boolean {
    return !this.isNarrowed || this.covers(placeOfResource(resource));
  }

  /** A page of the rows that are covered. SQL does not know a grant's patterns, so the page is cut afterwards. */
  async list<Row>(
    read: (limit: number) => Promise<Row[]>,
    isCovered: (row: Row) => boolean,
    limit: number,
  ): Promise<Row[]> {
    return this.isNarrowed ? (await read(UNLIMITED)).filter(isCovered).slice(0, limit) : read(limit);
  }

  /** `list` gives the rows that are covered. */
  async count(list: (limit: number) => Promise<unknown[]>, countAll: () => Promise<number>): Promise<number> {
    return this.isNarrowed ? (await list(UNLIMITED)).length : countAll();
  }

  /** Undefined for every tap. */
  async tapIds(records: Pick<ResourceRecords, 'taps'>): Promise<Set<string> | undefined> {
    if (!this.isNarrowed) return undefined;
    const taps = await records.taps({ limit: UNLIMITED });
    return new Set(taps.filter((tap) => this.coversResource(tap)).map(({ id }) => id));
  }

  /** Whether anything on it can be covered. */
  reaches({ name, kind }: Pick<Broker, 'name' | 'kind'>): boolean {
    const vhosts = vendorOf(kind).grants.hasVhosts ? (this.#narrowing.vhosts ?? [null]) : [null];
    return vhosts.some((vhost) => this.covers({ broker: name, vhost, names: [] }));
  }

  /** For a name whose kind and place are not known. */
  mayShow(name: string): boolean {
    const { brokers = [], vhosts = [], addresses = [] } = this.#narrowing;
    const isListed = brokers.includes(name) || vhosts.includes(name);
    const known = this.#narrowing.syntaxes;
    const syntaxes = (this.#narrowing.brokers ?? known?.brokers ?? ['']).map((broker) => known?.of(broker));
    const isCovered = (part: string): boolean =>
      syntaxes.some((wildcards) => addresses.some((pattern) => containsPattern(pattern, part.trim(), wildcards)));
    return this.hasEveryName || isListed || name.split(',').every(isCovered);
  }

  /** `what` may hold only words that the caller gave. */
  require(place: Place, what: string): void {
    if (!this.covers(place)) throw this.refusal(what);
  }

  refusal(what: string): Failure {
    return new Failure(
      'FORBIDDEN',
      `Your grant does not cover ${what}. \`viewer { narrowing }\` shows what it covers.`,
    );
  }

  /** To reach a broker that has no vhosts, a grant with `vhosts` has to name both the broker and its addresses. */
  get #mixesKinds(): boolean {
    return this.#narrowing.brokers !== undefined && this.#narrowing.addresses !== undefined;
  }
}

/** It has no field of its own to show, so a grant can still be serialised, as a key. */
class Syntaxes {
  readonly #brokers: readonly Broker[];

  constructor(brokers: readonly Broker[]) {
    this.#brokers = brokers;
  }

  of(broker: string): Wildcards | undefined {
    return this.#brokers.find(({ name }) => name === broker)?.wildcards?.();
  }

  get brokers(): string[] {
    return this.#brokers.map(({ name }) => name);
  }
}

/** The same grants, with their patterns read in each broker's own syntax, as far as that is known at the time. */
export function onBrokers(auth: AuthSettings | null, brokers: readonly Broker[]): AuthSettings | null {
  const syntaxes = new Syntaxes(brokers);
  const bound = <Grant extends { narrowing?: Narrowing }>(grant: Grant): Grant =>
    grant.narrowing ? { ...grant, narrowing: { ...grant.narrowing, syntaxes } } : grant;
  return (
    auth && {
      ...auth,
      tokens: auth.tokens.map(bound),
      oidc: auth.oidc.map((issuer) => ({ ...issuer, grants: issuer.grants.map(bound) })),
    }
  );
}

export function scopeOf({ narrowing }: Principal): Scope {
  return narrowing ? new Scope(narrowing) : Scope.EVERYTHING;
}
