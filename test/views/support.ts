import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseConfig } from '../../src/config/load.ts';
import '../../src/vendors/index.ts';
import { compileViews } from '../../src/views/graphql/schema.ts';
import { temporaryDirectory } from '../support/directories.ts';

export const ORDER_SDL = `
type Order @key(fields: "orderId") {
  orderId: ID!
  total: Float!
  status: Status
  customer: Customer!
  shipTo: Address
  items: [Item!]
  serial: BigInt
  exact: Decimal
}
enum Status { NEW PAID }
type Customer { id: ID! }
type Address { city: String }
type Item { sku: String! }
`;
export const OWN = 'body.customer.id == claims.account';

export const order = (orderId, customer, more = {}) => ({
  orderId,
  total: 10,
  customer: { id: customer, secret: 'hidden' },
  ...more,
});

export async function fileWith(text, name = 'order.graphql') {
  const path = join(await temporaryDirectory(), name);
  await writeFile(path, text);
  return path;
}

export const compiled = (...views) =>
  compileViews(
    parseConfig({ brokers: [], views: views.map((view) => ({ name: 'orders', tap: 'orders', ...view })) }).views,
  );
