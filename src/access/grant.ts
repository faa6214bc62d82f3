import { Failure } from '../model/failure.ts';
import type { Place } from '../model/place.ts';
import type { Narrowing, Principal } from '../model/principal.ts';
import type { Broker } from '../port/broker.ts';
import { containsPattern, matchesAddress } from './address-pattern.ts';

/** Decides what a grant covers. Nothing else reads a `Narrowing`. */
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
    // Artemis reads a name with wildcards as all that it matches. To RabbitMQ they are letters.
    const holds = vhost === null ? containsPattern : matchesAddress;
    return names !== 'ALL' && names.every((name) => addresses.some((pattern) => holds(pattern, name)));
  }

  /** Whether anything on it can be covered. */
  reaches({ name, kind }: Pick<Broker, 'name' | 'kind'>): boolean {
    const vhosts = kind === 'RABBITMQ' ? (this.#narrowing.vhosts ?? [null]) : [null];
    return vhosts.some((vhost) => this.covers({ broker: name, vhost, names: [] }));
  }

  /** For a name whose kind and place are not known. */
  mayShow(name: string): boolean {
    const { brokers = [], vhosts = [], addresses = [] } = this.#narrowing;
    const isListed = brokers.includes(name) || vhosts.includes(name);
    const isCovered = (part: string): boolean => addresses.some((pattern) => containsPattern(pattern, part.trim()));
    return this.hasEveryName || isListed || name.split(',').every(isCovered);
  }

  /** `what` may hold only words that the caller gave. */
  require(place: Place, what: string): void {
    if (!this.covers(place)) throw outsideGrant(what);
  }

  /** Artemis has no vhosts, so a grant with `vhosts` has to name both the broker and its addresses to reach it. */
  get #mixesKinds(): boolean {
    return this.#narrowing.brokers !== undefined && this.#narrowing.addresses !== undefined;
  }
}

export function scopeOf({ narrowing }: Principal): Scope {
  return narrowing ? new Scope(narrowing) : Scope.EVERYTHING;
}

export function outsideGrant(what: string): Failure {
  return new Failure('FORBIDDEN', `Your grant does not cover ${what}. \`viewer { narrowing }\` shows what it covers.`);
}
