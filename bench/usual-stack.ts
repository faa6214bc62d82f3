// A baseline, as a program: an AMQP consumer feeds Yoga's pub/sub, served over graphql-ws as Yoga's manual shows.
import { createServer } from 'node:http';
import { bigserial, customType, jsonb, pgTable, text, timestamp } from 'drizzle-orm/pg-core';
import { drizzle } from 'drizzle-orm/postgres-js';
import type { ExecutionArgs } from 'graphql';
import { useServer } from 'graphql-ws/use/ws';
import { createPubSub, createSchema, createYoga } from 'graphql-yoga';
import postgres from 'postgres';
import rhea, { type EventContext } from 'rhea';
import { WebSocketServer } from 'ws';
import type { BrokerUser } from '../src/sandbox/artemis.ts';

export interface UsualJob {
  port: number;
  broker: { port: number } & BrokerUser;
  queue: string;
  /** With one, each message becomes a row before it is published and acknowledged. */
  databaseUrl: string | null;
}

interface Event {
  correlationId: string;
  body: Buffer;
}

/** Below the 1,024 events that pub/sub holds for a subscriber before it throws. */
const CREDIT = 1000;

const job = JSON.parse(process.env.BENCH_JOB ?? '') as UsualJob;
const pubSub = createPubSub<{ message: [Event] }>();

const rows = pgTable('messages', {
  id: bigserial('id', { mode: 'number' }).primaryKey(),
  capturedAt: timestamp('captured_at').defaultNow(),
  correlationId: text('correlation_id'),
  headers: jsonb('headers'),
  body: customType<{ data: Buffer }>({ dataType: () => 'bytea' })('body'),
});
const client = job.databaseUrl ? postgres(job.databaseUrl, { onnotice: () => undefined }) : null;
await client?.unsafe(`create table if not exists messages (
  id bigserial primary key, captured_at timestamp default now(), correlation_id text, headers jsonb, body bytea)`);
const db = client && drizzle(client);

function consume(): void {
  const connection = rhea.connect({ host: '127.0.0.1', ...job.broker, reconnect: false, ...{ tcp_no_delay: true } });
  const source = { address: job.queue, capabilities: ['queue'] };
  const receiver = connection.open_receiver({ source, credit_window: 0, autoaccept: false });
  receiver.add_credit(CREDIT);
  let last = Promise.resolve();
  receiver.on('message', ({ message, delivery }: EventContext) => {
    // One at a time, so that rows and events keep the queue's order.
    last = last.then(async () => {
      const event = { correlationId: String(message?.correlation_id), body: message?.body.content };
      if (db) await db.insert(rows).values({ ...event, headers: message?.application_properties });
      pubSub.publish('message', event);
      delivery?.accept();
      receiver.add_credit(1);
    });
  });
}

let subscriptions = 0;
const yoga = createYoga({
  logging: false,
  schema: createSchema({
    typeDefs: `
      type Body { base64: String! }
      type Message { correlationId: String, body: Body! }
      type Query { subscriptions: Int! }
      type Subscription { message: Message! }`,
    resolvers: {
      Body: { base64: (body: Buffer) => body.toString('base64') },
      Query: { subscriptions: () => subscriptions },
      Subscription: {
        message: {
          subscribe() {
            // Pub/sub keeps nothing, so a backlog has to wait for the first subscriber.
            if (subscriptions++ === 0) setImmediate(consume);
            return pubSub.subscribe('message');
          },
          resolve: (event: Event) => event,
        },
      },
    },
  }),
});

const server = createServer(yoga);
type Enveloped = ReturnType<typeof yoga.getEnveloped>;
useServer(
  {
    subscribe: (args) => (args.rootValue as Enveloped).subscribe(args),
    async onSubscribe(context, _id, { query, variables }): Promise<ExecutionArgs> {
      const enveloped = yoga.getEnveloped(context);
      const { schema, parse, contextFactory } = enveloped;
      const contextValue = await contextFactory();
      return { schema, document: parse(query), variableValues: variables, contextValue, rootValue: enveloped };
    },
  },
  new WebSocketServer({ server, path: yoga.graphqlEndpoint }),
);
server.listen(job.port, '127.0.0.1');
