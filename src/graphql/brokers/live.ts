import type { GraphQLResolveInfo } from 'graphql';
import { type Scope, scopeOf } from '../../access/grant.ts';
import type { Broker } from '../../port/broker.ts';
import type { Inspection } from '../../port/fleet.ts';
import { vendorOf } from '../../port/registry.ts';
import { Clients } from '../../queues/listing/clients.ts';
import { MAX_RETURNED, nullingBudget } from '../budgets.ts';
import type { Context } from '../context.ts';
import { findable } from '../node.ts';
import { oncePerRequest } from '../once.ts';
import { inspect } from './broker.ts';

/** A broker as one request sees it. */
export interface Live {
  broker: Broker;
  inspection: Promise<Inspection>;
  scope: Scope;
  clients: Clients;
  /** From budgets that all the brokers of the request share. False once either is spent. */
  spend(budget: 'returned' | 'searched', amount: number): boolean;
}

/** One of a broker's objects, or the broker itself. */
export type OnBroker = { broker: string } | { name: string };

const MAX_SEARCHED = 1_000_000;

const returnedOf = nullingBudget(MAX_RETURNED, `asks for more than ${MAX_RETURNED} objects of brokers`);
const searchedOf = nullingBudget(MAX_SEARCHED, `searches lists of more than ${MAX_SEARCHED} rows in all`);

/** By the broker's name. */
export const liveOn = oncePerRequest((name: string, context, info): Live => {
  const broker = context.fleet.require(name);
  const inspection = inspect(broker, context, info);
  const scope = scopeOf(context.principal);
  const clients = new Clients(broker, inspection, scope);
  const budgets = { returned: returnedOf(context, info), searched: searchedOf(context, info) };
  const spend: Live['spend'] = (budget, amount) => {
    if (budgets.returned.left < 0 || budgets.searched.left < 0) return false;
    budgets[budget].spend(amount);
    return true;
  };
  return { broker, inspection, scope, clients, spend };
});

/** For a vendor's own view of a broker, which is made once in a request. */
export function oncePerLive<View>(make: (live: Live) => View): (live: Live) => View {
  const views = new WeakMap<Live, View>();
  return (live) => {
    if (!views.has(live)) views.set(live, make(live));
    return views.get(live) as View;
  };
}

/** The resolver of a field that leads to other objects. They count against the request's budget. */
export function following<Parent extends OnBroker, Args, Value>(
  follow: (parent: Parent, args: Args, live: Live, context: Context, info: GraphQLResolveInfo) => Promise<Value>,
): (parent: Parent, args: Args, context: Context, info: GraphQLResolveInfo) => Promise<Value | null> {
  return async (parent, args, context, info) => {
    const live = liveOn('broker' in parent ? parent.broker : parent.name, context, info);
    if (!live.spend('returned', 1)) return null;
    const value = await follow(parent, args, live, context, info);
    return !Array.isArray(value) || live.spend('returned', value.length) ? value : null;
  };
}

/** For a type whose id has a broker's name and a key. `kind` is the vendor that has it, unless all do. */
export function findableOnBroker(
  type: string,
  kind: string | null,
  find: (key: string, live: Live, context: Context, info: GraphQLResolveInfo) => Promise<object | null | undefined>,
): void {
  findable(type, {
    rule: 'broker',
    find([name = '', key = ''], context, info) {
      const broker = context.fleet.find(name);
      return broker && (kind === null || vendorOf(broker.kind).kind === kind)
        ? find(key, liveOn(name, context, info), context, info)
        : null;
    },
  });
}
