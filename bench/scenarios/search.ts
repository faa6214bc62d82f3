import postgres from 'postgres';
import type { Message } from '../../src/model/message.ts';
import { timed } from '../cpu.ts';
import { filledGateway } from '../filled.ts';
import type { BenchGateway, StoreKind } from '../gateway.ts';
import { allPages } from '../pages.ts';
import { rowsOf } from '../rows.ts';
import type { Contender, Scenario } from '../scenario.ts';

const MESSAGES = 1_000_000;
const WANTED = 987_654;

function order(number: number): Message {
  const items = [{ sku: `sku-${number % 977}`, quantity: 1 + (number % 5), price: 19.99 }];
  const body = Buffer.from(JSON.stringify({ order: { id: number, customer: `customer-${number % 9973}`, items } }));
  const headers = [{ name: 'region', type: 'STRING', value: 'EU' } as const];
  const ids = { messageId: `m-${number}`, correlationId: `order-${number}` };
  return { envelope: { ...ids, headers, brokerHeaders: [], bodyKind: 'TEXT', bodySize: body.length }, body };
}

function contender(name: string, search: () => Promise<string[]>): Contender {
  return {
    name,
    async run() {
      const { value: found, ...took } = await timed(search);
      if (found.join() !== `m-${WANTED}`) throw new Error(`${name} found ${found.join() || 'nothing'}.`);
      return { messages: MESSAGES, ...took };
    },
  };
}

async function rawScan(url: string): Promise<string[]> {
  const sql = postgres(url, { max: 1, connection: { max_parallel_workers_per_gather: 0 } });
  try {
    const rows = await sql`select envelope from messages where position(${Buffer.from(String(WANTED))} in body) > 0`;
    return rows.map(({ envelope }) => JSON.parse(envelope.toString()).messageId);
  } finally {
    await sql.end();
  }
}

export const scenario: Scenario = {
  title: 'Finding one of 1,000,000 stored messages',
  async prepare(lab) {
    const filled = (kind: StoreKind): Promise<BenchGateway> =>
      filledGateway(lab, kind, { tap: `bench.${kind}`, count: MESSAGES, messageOf: order });
    const [onPostgres, embedded] = await Promise.all([filled('postgres'), filled('embedded')]);
    const url = await rowsOf(lab, MESSAGES, order);
    const byPath = { json: [{ path: 'order.id', equals: String(WANTED) }] };
    const byId = { correlationId: `order-${WANTED}` };
    return [
      contender('One SQL scan', () => rawScan(url)),
      contender('JSON path, PostgreSQL', () => allPages(onPostgres, 'bench.postgres', byPath)),
      contender('JSON path, embedded', () => allPages(embedded, 'bench.embedded', byPath)),
      contender('Id, PostgreSQL', () => allPages(onPostgres, 'bench.postgres', byId)),
      contender('Id, embedded', () => allPages(embedded, 'bench.embedded', byId)),
    ];
  },
};
