import type { GraphQLResolveInfo } from 'graphql';
import { scopeOf } from '../../access/grant.ts';
import { Clients } from '../../queues/listing/clients.ts';
import { Inventory } from '../../vendors/artemis/inventory/inventory.ts';
import { Links } from '../../vendors/artemis/inventory/links.ts';
import { Topology } from '../../vendors/rabbitmq/topology/topology.ts';
import { oncePerRequest } from '../access/scope.ts';
import { Allowance } from '../allowance.ts';
import type { Context } from '../context.ts';
import { inspect } from './broker.ts';

/** A broker as one request sees it. */
export interface Live {
  inventory: Inventory;
  links: Links;
  topology: Topology;
  clients: Clients;
  /** Shared by all the brokers of the request. */
  allowance: Allowance;
}

const allowanceOf = oncePerRequest(() => new Allowance());

/** By the broker's name. */
export const liveOn = oncePerRequest((name: string, context, info): Live => {
  const broker = context.fleet.require(name);
  const inspection = inspect(broker, context, info);
  const scope = scopeOf(context.principal);
  const inventory = new Inventory(broker, inspection, scope);
  const topology = new Topology(broker, inspection, scope);
  const clients = new Clients(broker, inspection, scope);
  return { inventory, links: new Links(inventory), topology, clients, allowance: allowanceOf(null, context, info) };
});

/** The resolver of a field that leads to other objects. They count against the request's allowance. */
export function following<Parent extends { broker: string } | { name: string }, Args, Value>(
  follow: (parent: Parent, args: Args, live: Live, context: Context, info: GraphQLResolveInfo) => Promise<Value>,
): (parent: Parent, args: Args, context: Context, info: GraphQLResolveInfo) => Promise<Value | null> {
  return async (parent, args, context, info) => {
    const live = liveOn('broker' in parent ? parent.broker : parent.name, context, info);
    if (!live.allowance.spend({ returned: 1 })) return null;
    const value = await follow(parent, args, live, context, info);
    return !Array.isArray(value) || live.allowance.spend({ returned: value.length }) ? value : null;
  };
}
