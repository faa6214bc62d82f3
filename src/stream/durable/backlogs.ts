import { Scope } from '../../access/grant.ts';
import { hasRole } from '../../access/roles.ts';
import { isStorable, type Maybe } from '../../model/input.ts';
import type { Principal } from '../../model/principal.ts';
import type { Tap } from '../../model/resource.ts';
import type { LogState } from '../../store/log/reader.ts';
import type { Store } from '../../store/store.ts';
import type { Subscription } from '../../store/subscriptions/subscription.ts';
import type { SubscriptionQuery } from '../../store/subscriptions/subscriptions.ts';
import { ownerOf } from './durables.ts';
import type { Uptime } from './uptime.ts';

const ID_LENGTH = 32;

export interface Activity {
  isAttached: boolean;
  isThrottled: boolean;
  unacknowledged: number;
  expiresAt: Date | null;
}

/** An admin sees everyone's unless they name a principal; others see their own. */
export function visibleTo(caller: Principal, tap: Tap | null, principal: Maybe<string>): SubscriptionQuery {
  const isAll = hasRole(caller, 'admin') && (principal === null || principal === undefined);
  return { tapId: tap?.id, principal: isAll ? undefined : ownerOf(caller, principal) };
}

/** Counted before the filter, since that would take reading them all. */
export function backlogOf(
  { acknowledged }: Subscription,
  { head, trimmed }: LogState,
): { waiting: number; lost: number } {
  const lost = Math.max(0, trimmed.messages - acknowledged.messages);
  return { waiting: Math.max(0, head.messages - acknowledged.messages - lost), lost };
}

/** Lists durable subscriptions, and says what each one costs. */
export class Backlogs {
  readonly #store: Store;
  readonly #uptime: Uptime;
  readonly #scope: Scope;

  constructor(store: Store, uptime: Uptime, scope = Scope.EVERYTHING) {
    this.#store = store;
    this.#uptime = uptime;
    this.#scope = scope;
  }

  within(scope: Scope): Backlogs {
    return new Backlogs(this.#store, this.#uptime, scope);
  }

  async find(id: string, caller: Principal): Promise<Subscription | null> {
    const found = isStorable(id) && (await this.#store.subscriptions.find(id));
    if (!found || (found.principal !== caller.id && !hasRole(caller, 'admin'))) return null;
    return ((await this.#scope.tapIds(this.#store.resources))?.has(found.tapId) ?? true) ? found : null;
  }

  /** The text from which `list` goes on. */
  keyOf = ({ id, name }: Subscription): string => id + name;

  async list(query: SubscriptionQuery, afterKey: string | undefined, limit: number): Promise<Subscription[]> {
    const after =
      afterKey === undefined ? undefined : { id: afterKey.slice(0, ID_LENGTH), name: afterKey.slice(ID_LENGTH) };
    const read = (most: number): Promise<Subscription[]> => this.#store.subscriptions.list(query, after, most);
    // A query that names a tap got it from `Taps`, within the same scope.
    const ids = query.tapId ? undefined : await this.#scope.tapIds(this.#store.resources);
    return ids ? this.#scope.list(read, ({ tapId }) => ids.has(tapId), limit) : read(limit);
  }

  count(query: SubscriptionQuery): Promise<number> {
    const countAll = (): Promise<number> => this.#store.subscriptions.count(query);
    return query.tapId ? countAll() : this.#scope.count((limit) => this.list(query, undefined, limit), countAll);
  }

  /** Null if the tap was deleted just now. */
  async source(tapId: string): Promise<{ tap: Tap; state: LogState } | null> {
    const [[tap], state] = await Promise.all([this.#store.resources.withIds([tapId]), this.#store.reader.state(tapId)]);
    return tap?.kind === 'TAP' && state ? { tap, state } : null;
  }

  oldestAt({ acknowledged }: Subscription, { key, trimmed }: LogState): Promise<Date | null> {
    return this.#store.reader.nextMessageAt(key, Math.max(acknowledged.sequence, trimmed.sequence));
  }

  activity({ gateway, unacknowledged, maxUnacknowledged, idleSince, inactiveTimeoutMs }: Subscription): Activity {
    if (gateway !== null)
      return { isAttached: true, isThrottled: unacknowledged >= maxUnacknowledged, unacknowledged, expiresAt: null };
    const idleMs = idleSince === null ? 0 : Math.max(0, this.#uptime.now() - idleSince);
    return {
      isAttached: false,
      isThrottled: false,
      unacknowledged: 0,
      expiresAt: new Date(Date.now() + inactiveTimeoutMs - idleMs),
    };
  }
}
