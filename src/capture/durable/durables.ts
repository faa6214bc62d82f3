import { isDeepStrictEqual } from 'node:util';
import { requireRole } from '../../access/roles.ts';
import { Failure } from '../../model/failure.ts';
import { checkName, type Maybe } from '../../model/input.ts';
import type { Position } from '../../model/log.ts';
import { filterFrom } from '../../model/message-filter.ts';
import type { Principal } from '../../model/principal.ts';
import type { Tap } from '../../model/resource.ts';
import { type Subscription, subscriptionId } from '../../model/subscription.ts';
import type { LogSearch } from '../../store/log-search.ts';
import type { SubscriptionChange } from '../../store/subscriptions.ts';
import type { Batch } from '../batch.ts';
import { positionOf, startOf } from '../feed.ts';
import type { Attachments, AttachmentsParts } from './attachments.ts';
import {
  type AttachInput,
  checkPrincipal,
  type InstallSubscriptionInput,
  limitsFrom,
  type SeekTarget,
  type SubscriptionName,
} from './input.ts';

/** For one principal and tap. */
const MAX_SUBSCRIPTIONS = 1000;

export interface DurablesParts extends Omit<AttachmentsParts, 'logger'> {
  attachments: Attachments;
  search: LogSearch;
}

/** Only an admin may name somebody else. */
export function ownerOf(caller: Principal, principal: Maybe<string>): string {
  if (principal === null || principal === undefined || principal === caller.id) return caller.id;
  requireRole(caller, 'admin');
  checkPrincipal('principal', principal);
  return principal;
}

function notFound(tap: Tap, owner: string, name: string): Failure {
  const message = `${owner} has no durable subscription ${JSON.stringify(name)} on the tap ${JSON.stringify(tap.name)}. It may have been removed, reassigned or reclaimed.`;
  return new Failure('NOT_FOUND', message, { field: 'name' });
}

/** What callers can do with durable subscriptions. */
export class Durables {
  readonly #parts: DurablesParts;

  constructor(parts: DurablesParts) {
    this.#parts = parts;
  }

  find(tap: Tap, { name, principal }: SubscriptionName, caller: Principal): Promise<Subscription | null> {
    return this.#parts.records.find(subscriptionId(ownerOf(caller, principal), tap.id, name));
  }

  attach(tap: Tap, input: AttachInput, caller: Principal): Promise<AsyncIterableIterator<Batch>> {
    const { attachments } = this.#parts;
    const { acknowledgement } = input;
    return attachments.turns.take(async () => {
      const subscription = await this.#ensure(tap, input, caller.id);
      const change = { idleSince: null, ...(acknowledgement && { acknowledgement }) };
      return attachments.onPosition(subscription.id, async () =>
        attachments.attach(tap, await this.#change(tap, subscription, change)),
      );
    });
  }

  install(tap: Tap, input: InstallSubscriptionInput & SubscriptionName, caller: Principal): Promise<Subscription> {
    const { attachments, uptime } = this.#parts;
    return attachments.turns.take(async () => {
      const subscription = await this.#ensure(tap, input, ownerOf(caller, input.principal));
      const reader = attachments.readerOf(subscription.id);
      const changed = await this.#change(tap, subscription, {
        ...limitsFrom(input),
        idleSince: reader ? null : uptime.now(),
      });
      reader?.update(changed);
      return (await attachments.settle(changed.id)) ?? changed;
    });
  }

  async acknowledge(tap: Tap, name: string, through: string, caller: Principal): Promise<Subscription> {
    const { attachments, feed } = this.#parts;
    const position = positionOf(tap, await feed.state(tap), through);
    const id = subscriptionId(caller.id, tap.id, name);
    const subscription = await attachments.acknowledge(id, position);
    if (!subscription) throw notFound(tap, caller.id, name);
    return (await attachments.settle(id)) ?? subscription;
  }

  seek(tap: Tap, which: SubscriptionName, target: SeekTarget, caller: Principal): Promise<Subscription> {
    const { attachments, uptime } = this.#parts;
    return attachments.turns.take(async () => {
      const subscription = await this.#require(tap, which, caller);
      this.#requireUnread(subscription, 'Stop it first.');
      const change = { acknowledged: await this.#locate(tap, target), idleSince: uptime.now() };
      return attachments.onPosition(subscription.id, () => this.#change(tap, subscription, change));
    });
  }

  remove(tap: Tap, which: SubscriptionName, isForced: boolean, caller: Principal): Promise<Subscription> {
    const { attachments, records } = this.#parts;
    return attachments.turns.take(async () => {
      const subscription = await this.#require(tap, which, caller);
      if (!isForced) this.#requireUnread(subscription, 'Stop it first, or pass force.');
      await records.remove(subscription.id);
      attachments.readerOf(subscription.id)?.end(notFound(tap, subscription.principal, subscription.name));
      return subscription;
    });
  }

  reassign(tap: Tap, which: SubscriptionName, to: string, caller: Principal): Promise<Subscription> {
    const { attachments, records, uptime } = this.#parts;
    return attachments.turns.take(async () => {
      checkPrincipal('to', to);
      const subscription = await this.#require(tap, which, caller);
      if (to === subscription.principal) return subscription;
      this.#requireUnread(subscription, 'Stop it first.');
      const id = subscriptionId(to, tap.id, subscription.name);
      if (await records.find(id)) {
        const message = `${to} has a subscription of this name on the tap already. Remove the one whose position you do not need.`;
        throw new Failure('CONFLICT', message, { field: 'to' });
      }
      return this.#change(tap, subscription, { id, principal: to, idleSince: uptime.now() });
    });
  }

  /** A filter that is left out means the stored one, so that a reader need not repeat it. */
  async #ensure(tap: Tap, input: InstallSubscriptionInput, principal: string): Promise<Subscription> {
    const { records, feed, uptime } = this.#parts;
    const { name } = input;
    checkName('name', name);
    const [filter, limits] = [filterFrom(input.filter), limitsFrom(input)];
    const id = subscriptionId(principal, tap.id, name);
    const existing = await records.find(id);
    if (existing && (!input.filter || isDeepStrictEqual(existing.filter, filter))) return existing;
    if (existing) {
      const message = `The subscription ${JSON.stringify(name)} has another filter, and keeps its backlog. Use that filter or none, choose another name, or remove it.`;
      throw new Failure('CONFLICT', message, { field: 'filter' });
    }
    if ((await records.count({ tapId: tap.id, principal })) >= MAX_SUBSCRIPTIONS) {
      throw new Failure(
        'LIMIT_EXCEEDED',
        `${principal} has ${MAX_SUBSCRIPTIONS} durable subscriptions on this tap, which is the most. Reuse names, or remove some.`,
      );
    }
    const acknowledged = startOf(tap, await feed.state(tap), input.start ?? 'NOW');
    const created = {
      ...limits,
      id,
      tapId: tap.id,
      principal,
      name,
      filter,
      acknowledged,
      idleSince: uptime.now(),
      createdAt: new Date(),
    };
    await records.create(created);
    return created;
  }

  async #locate(tap: Tap, { cursor, time, start }: SeekTarget): Promise<Position> {
    const state = await this.#parts.feed.state(tap);
    if (typeof cursor === 'string') return positionOf(tap, state, cursor);
    if (time) return this.#parts.search.positionAt(state, time);
    return start === 'OLDEST' ? state.trimmed : state.head;
  }

  async #require(tap: Tap, which: SubscriptionName, caller: Principal): Promise<Subscription> {
    const subscription = await this.find(tap, which, caller);
    if (!subscription) throw notFound(tap, which.principal ?? caller.id, which.name);
    return subscription;
  }

  async #change(tap: Tap, { id, principal, name }: Subscription, change: SubscriptionChange): Promise<Subscription> {
    const changed = await this.#parts.records.change(id, change);
    if (!changed) throw notFound(tap, principal, name);
    return changed;
  }

  #requireUnread({ id, name }: Subscription, remedy: string): void {
    if (!this.#parts.attachments.readerOf(id)) return;
    throw new Failure('CONFLICT', `A reader is attached to ${JSON.stringify(name)}. ${remedy}`, { field: 'name' });
  }
}
