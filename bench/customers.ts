import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { startIdentityProvider } from '../test/access/identity-provider.ts';
import type { Lab } from './lab.ts';
import { ORDER_PROTO } from './orders.ts';

export const CUSTOMERS = 5000;

export interface Customers {
  /** The gateway's keys for the view `orders`, which shows each customer their own. */
  settings: { auth: object; views: object[] };
  tokenOf(customer: number): Promise<string>;
}

export async function customersOf({ workspace }: Lab, tap: string): Promise<Customers> {
  const provider = await startIdentityProvider();
  const schema = join(workspace.directory, 'order.proto');
  await writeFile(schema, ORDER_PROTO);
  return {
    settings: {
      auth: { oidc: [provider.entry([{ value: 'customer', views: ['orders'] }])] },
      views: [{ name: 'orders', tap, schema, where: 'body.customer.id == claims.sub' }],
    },
    tokenOf: (customer) => provider.sign({ sub: `customer-${customer}`, groups: ['customer'] }),
  };
}
