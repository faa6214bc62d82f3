import { isDeepStrictEqual } from 'node:util';
import { requireRole } from '../../access/roles.ts';
import { filterFrom } from '../../message/filter/filter.ts';
import { Failure } from '../../model/failure.ts';
import { checkName, type Maybe } from '../../model/input.ts';
import type { Position } from '../../model/log.ts';
import type { Principal } from '../../model/principal.ts';
import type { Tap } from '../../model/resource.ts';
import { positionOf } from '../../store/log/cursor.ts';
import type { LogSearch } from '../../store/log/search.ts';
import { type Subscription, subscriptionId } from '../../store/subscriptions/subscription.ts';
import type { Batch } from '../batch.ts';
import { startOf } from '../feed.ts';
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
const ATTEMPTS = 3;

export interface DurablesParts extends Omit<AttachmentsParts, 'logger' | 'peers'> {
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

function beingRead(name: string, remedy: string): Failure {
  return new Failure('CONFLICT', `A reader is attached to ${JSON.stringify(name)}. ${remedy}`, { field: 'name' });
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
    return this.#withEnsured(tap, input, caller.id, (id) =>
      attachments[input.standby ? 'standBy' : 'attach'](tap, id, input.acknowledgement ?? undefined),
    );
  }

  async install(
    tap: Tap,
    input: InstallSubscriptionInput & SubscriptionName,
    caller: Principal,
  ): Promise<Subscription> {
    const { attachments, records, uptime } = this.#parts;
    return this.#withEnsured(tap, input, ownerOf(caller, input.principal), (id) =>
      attachments.change(id, () => records.setLimits(id, limitsFrom(input), uptime.now())),
    );
  }

  async acknowledge(tap: Tap, name: string, through: string, caller: Principal): Promise<Subscription> {
    const { attachments, feed } = this.#parts;
    const position = positionOf(tap, await feed.state(tap), through);
    const subscription = await attachments.acknowledge(subscriptionId(caller.id, tap.id, name), position);
    if (!subscription) throw notFound(tap, caller.id, name);
    return subscription;
  }

  seek(tap: Tap, which: SubscriptionName, target: SeekTarget, caller: Principal): Promise<Subscription> {
    const { records, uptime } = this.#parts;
    return this.#whileUnread(tap, which, caller, 'Stop it first.', async ({ id }) =>
      records.seek(id, await this.#locate(tap, target), uptime.now()),
    );
  }

  remove(tap: Tap, which: SubscriptionName, isForced: boolean, caller: Principal): Promise<Subscription> {
    const { attachments, records } = this.#parts;
    return this.#whileUnread(tap, which, caller, 'Stop it first, or pass force.', async ({ id }) => {
      const removed = await records.remove(id, isForced);
      if (removed) await attachments.change(id, () => records.find(id));
      return removed;
    });
  }

  async reassign(tap: Tap, which: SubscriptionName, to: string, caller: Principal): Promise<Subscription> {
    const { records, uptime } = this.#parts;
    checkPrincipal('to', to);
    return this.#whileUnread(tap, which, caller, 'Stop it first.', async (subscription) => {
      if (to === subscription.principal) return subscription;
      const id = subscriptionId(to, tap.id, subscription.name);
      await records.revive(id, uptime.now());
      const reassigned = await records.reassign(subscription.id, { id, principal: to }, uptime.now());
      if (reassigned !== 'taken') return reassigned;
      const message = `${to} has a subscription of this name on the tap already. Remove the one whose position you do not need.`;
      throw new Failure('CONFLICT', message, { field: 'to' });
    });
  }

  /** Starts again if another gateway makes or deletes the subscription in between, which `work` says with null. */
  #withEnsured<Result>(
    tap: Tap,
    input: InstallSubscriptionInput,
    principal: string,
    work: (id: string) => Promise<Result | null>,
  ): Promise<Result> {
    return this.#parts.attachments.serially(async () => {
      for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
        const subscription = await this.#ensure(tap, input, principal);
        const result = subscription && (await work(subscription.id));
        if (result) return result;
      }
      throw notFound(tap, principal, input.name);
    });
  }

  /** `work` gives null if the store refused it. */
  #whileUnread(
    tap: Tap,
    which: SubscriptionName,
    caller: Principal,
    remedy: string,
    work: (subscription: Subscription) => Promise<Subscription | null>,
  ): Promise<Subscription> {
    return this.#parts.attachments.serially(async () => {
      const changed = await work(await this.#require(tap, which, caller));
      if (changed) return changed;
      await this.#require(tap, which, caller);
      throw beingRead(which.name, remedy);
    });
  }

  /** A filter that is left out means the stored one, so that a reader need not repeat it. */
  async #ensure(tap: Tap, input: InstallSubscriptionInput, principal: string): Promise<Subscription | null> {
    const { records, feed, uptime } = this.#parts;
    const { name } = input;
    checkName('name', name);
    const [filter, limits] = [filterFrom(input.filter), limitsFrom(input)];
    const id = subscriptionId(principal, tap.id, name);
    let existing = await records.find(id);
    if (!existing) {
      await this.#checkCount(tap, principal);
      existing = await records.revive(id, uptime.now(), input.filter ? filter : undefined);
    }
    if (existing && (!input.filter || isDeepStrictEqual(existing.filter, filter))) return existing;
    if (existing) {
      const message = `The subscription ${JSON.stringify(name)} has another filter, and keeps its backlog. Use that filter or none, choose another name, or remove it.`;
      throw new Failure('CONFLICT', message, { field: 'filter' });
    }
    const acknowledged = startOf(tap, await feed.state(tap), input.start ?? 'NOW');
    return records.create({
      ...limits,
      id,
      tapId: tap.id,
      principal,
      name,
      filter,
      acknowledged,
      idleSince: uptime.now(),
      createdAt: new Date(),
    });
  }

  async #checkCount(tap: Tap, principal: string): Promise<void> {
    if ((await this.#parts.records.count({ tapId: tap.id, principal })) < MAX_SUBSCRIPTIONS) return;
    throw new Failure(
      'LIMIT_EXCEEDED',
      `${principal} has ${MAX_SUBSCRIPTIONS} durable subscriptions on this tap, which is the most. Reuse names, or remove some.`,
    );
  }

  async #locate(tap: Tap, { cursor, time, start }: SeekTarget): Promise<Position> {
    const state = await this.#parts.feed.state(tap);
    if (typeof cursor === 'string') return positionOf(tap, state, cursor);
    if (time) return this.#parts.search.positionAt(state, time);
    return start === 'OLDEST' ? state.trimmed : state.head;
  }

  async #require(tap: Tap, which: SubscriptionName, caller: Principal): Promise<Subscription> {
    const { records, uptime } = this.#parts;
    const owner = ownerOf(caller, which.principal);
    const subscription = await records.revive(subscriptionId(owner, tap.id, which.name), uptime.now());
    if (!subscription) throw notFound(tap, owner, which.name);
    return subscription;
  }
}
