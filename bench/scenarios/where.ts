import { gunzipSync, gzipSync } from 'node:zlib';
import postgres from 'postgres';
import protobuf from 'protobufjs';
import type { Envelope, Message } from '../../src/model/message.ts';
import { timed } from '../cpu.ts';
import { filledGateway } from '../filled.ts';
import type { Lab } from '../lab.ts';
import { ORDER_PROTO, order } from '../orders.ts';
import { allPages } from '../pages.ts';
import type { Contender, Scenario } from '../scenario.ts';

const MESSAGES = 1_000_000;
/** They repeat after this many, which is far more than a segment holds. */
const DISTINCT = 20_000;
const ROWS_AT_ONCE = 1000;
const FILTER = {
  where: 'body.payment.total > least && body.items.exists(i, i.quantity == 5)',
  variables: { least: 999.5 },
};

interface Order {
  payment: { total: number };
  items: { quantity: number }[];
}

const isWanted = ({ payment, items }: Order): boolean =>
  payment.total > FILTER.variables.least && items.some(({ quantity }) => quantity === 5);

interface Encoding {
  declares: Partial<Envelope>;
  decode?: object;
  encode(json: Buffer): Buffer;
  parse(bytes: Buffer): Order;
}

const OrderType = protobuf.parse(ORDER_PROTO).root.lookupType('Order');
const ENCODINGS: Record<string, Encoding> = {
  JSON: {
    declares: { contentType: 'application/json' },
    encode: (json) => json,
    parse: (bytes) => JSON.parse(bytes.toString()),
  },
  gzip: {
    declares: { contentType: 'application/json', contentEncoding: 'gzip' },
    encode: (json) => gzipSync(json),
    parse: (bytes) => JSON.parse(gunzipSync(bytes).toString()),
  },
  Protobuf: {
    declares: {},
    decode: { protobuf: { proto: ORDER_PROTO } },
    encode: (json) => Buffer.from(OrderType.encode(JSON.parse(json.toString())).finish()),
    parse: (bytes) => OrderType.decode(bytes) as unknown as Order,
  },
};

/** A table of the bodies alone, and the loop that counts the wanted ones in it. */
async function plainLoop(lab: Lab, bodies: Buffer[], { parse }: Encoding): Promise<() => Promise<number>> {
  const sql = postgres(await lab.postgres.createDatabase(), { max: 1, idle_timeout: 1 });
  await sql`create temp table sample (place integer, body bytea)`;
  for (let first = 0; first < DISTINCT; first += ROWS_AT_ONCE) {
    await sql`insert into sample ${sql(bodies.slice(first, first + ROWS_AT_ONCE).map((body, index) => ({ place: first + index, body })))}`;
  }
  await sql.unsafe(`create unlogged table bodies as
    select first + place as number, body from generate_series(0, ${MESSAGES - 1}, ${DISTINCT}) first, lateral (select * from sample offset 0) rows;
    alter table bodies add primary key (number)`);
  await sql`vacuum analyze bodies`;
  return async () => {
    let found = 0;
    for (let first = 0; first < MESSAGES; first += ROWS_AT_ONCE) {
      const rows = await sql`select body from bodies where number >= ${first} order by number limit ${ROWS_AT_ONCE}`;
      for (const { body } of rows) if (isWanted(parse(body))) found++;
    }
    return found;
  };
}

function contender(name: string, wanted: number, count: () => Promise<number>): Contender {
  return {
    name,
    async run() {
      const { value: found, ...took } = await timed(count);
      if (found !== wanted || wanted === 0) throw new Error(`${name} found ${found} messages of ${wanted}.`);
      return { messages: MESSAGES, ...took };
    },
  };
}

export const scenario: Scenario = {
  title: 'A CEL expression over 1,000,000 stored orders of 1 KiB',
  runsOnce: true,
  targets: (resultOf) =>
    Object.keys(ENCODINGS).map((name) => ({
      label: `${name}, of the plain loop's rate`,
      value: resultOf(`Tapline, ${name}`).rate.median / resultOf(`A plain loop, ${name}`).rate.median,
      least: 0.5,
    })),
  async prepare(lab) {
    const orders = Array.from({ length: DISTINCT }, (_, number) => order(number));
    const wanted = (orders.filter(({ body }) => isWanted(JSON.parse(body.toString()))).length * MESSAGES) / DISTINCT;
    const contenders: Contender[] = [];
    for (const [name, encoding] of Object.entries(ENCODINGS)) {
      const messages = orders.map(({ envelope, body: json }): Message => {
        const body = encoding.encode(json);
        return { envelope: { ...envelope, ...encoding.declares, bodyKind: 'BYTES', bodySize: body.length }, body };
      });
      const tap = `bench.${name}`;
      const filling = {
        tap,
        count: MESSAGES,
        spec: { decode: encoding.decode },
        messageOf: (number: number) => messages[number % DISTINCT] as Message,
      };
      const [gateway, loop] = await Promise.all([
        filledGateway(lab, 'postgres', filling),
        plainLoop(
          lab,
          messages.map(({ body }) => body),
          encoding,
        ),
      ]);
      contenders.push(
        contender(`A plain loop, ${name}`, wanted, loop),
        contender(`Tapline, ${name}`, wanted, async () => (await allPages(gateway, tap, FILTER)).length),
      );
    }
    return contenders;
  },
};
