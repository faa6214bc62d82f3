import type { GraphQLSchema } from 'graphql';
import { vendors } from '../port/registry.ts';
import { recordOperations } from './access/audit-recording.ts';
import { enforceRules } from './access/rules.ts';
import { builder } from './builder.ts';
import type { CoreServices, VendorApi, VendorServices } from './context.ts';
import './scalars.ts';
import './brokers/broker.ts';
import './taps/tap.ts';
import './taps/changes.ts';
import './resources/files.ts';
import './resources/handover.ts';
import './resources/plan.ts';
import './resources/queue.ts';
import './resources/search.ts';
import './resources/remove-resource.ts';
import './queues/replay.ts';
import './messages/stream.ts';
import './messages/durable.ts';
import './messages/durable-changes.ts';
import './messages/history.ts';
import './taps/preview.ts';
import './taps/rates.ts';
import './backups/changes.ts';
import './access/audit.ts';
import './brokers/gateway.ts';
import './access/viewer.ts';
import './brokers/clients.ts';
import './queues/browse.ts';
import './queues/looks.ts';
import './queues/jobs.ts';

/** The builder is one for the process, so this is called once. */
export async function buildSchema(): Promise<GraphQLSchema> {
  await Promise.all(vendors.map((vendor) => vendor.loadApi()));
  return enforceRules(recordOperations(builder.toSchema()));
}

export async function vendorServices(core: CoreServices): Promise<VendorServices> {
  const apis: VendorApi[] = await Promise.all(vendors.map((vendor) => vendor.loadApi()));
  return Object.assign({}, ...apis.map((api) => api.services?.(core)));
}
