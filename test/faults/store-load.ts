import { setTimeout as delay } from 'node:timers/promises';
import { connect } from 'amqplib';
import { expect, onTestFinished } from 'vitest';
import { sendAmqp } from '../support/clients/amqp.ts';
import { CONTRACT } from '../support/contract.ts';
import { brokerEntry, gatewayForTest } from '../support/gateway.ts';
import { subscribeWs } from '../support/graphql.ts';
import { rabbitEntry } from '../support/rabbitmq.ts';
import { sharedArtemis, sharedRabbitMq, uniqueName } from '../support/servers.ts';
import { newQueue, numbers } from '../support/traffic.ts';
import { fileWith } from '../views/support.ts';

const BURST = 20;
const BURST_EVERY_MS = 100;
const MOST_SENT = 30_000;
const BATCH = 'cursor gaps { reason } messages { id cursor body { text } }';
const STREAMS = {
  plain: `subscription ($tap: String!, $after: String) {
    batch: capturedMessages(tap: $tap, after: $after, start: OLDEST) { ${BATCH} } }`,
  durable: `subscription ($tap: String!) {
    batch: durableMessages(tap: $tap, name: "reader", start: OLDEST, acknowledgement: AUTOMATIC) { ${BATCH} } }`,
  view: `subscription ($after: String) {
    batch: numbers(after: $after, start: OLDEST) { cursor gaps { reason } messages { id cursor payload { n } } } }`,
};
const PATIENT = { timeout: 90_000, interval: 200 };

const bodies = (first: number, last: number) => numbers(first, last).map((n) => `{"n":${n}}`);
export const numberIn = ({ body, payload }) => (payload ?? JSON.parse(body.text)).n;

async function onArtemis() {
  const broker = await sharedArtemis('2.57.0');
  const address = await newQueue(broker);
  return {
    entry: brokerEntry(broker, { name: 'artemis' }),
    source: { artemis: { address } },
    send: (texts: string[]) =>
      sendAmqp(
        broker,
        address,
        texts.map((body) => ({ body, durable: true })),
      ),
  };
}

async function onRabbitMq() {
  const broker = await sharedRabbitMq();
  const connection = await connect({ hostname: '127.0.0.1', port: new URL(broker.amqpUrl).port, ...broker.admin });
  onTestFinished(() => connection.close());
  const channel = await connection.createConfirmChannel();
  const exchange = uniqueName('orders');
  await channel.assertExchange(exchange, 'fanout');
  await channel.assertQueue(exchange, { maxLength: 1 });
  await channel.bindQueue(exchange, exchange, '');
  return {
    entry: rabbitEntry(broker, { name: 'rabbitmq' }),
    source: { rabbitmq: { exchange } },
    send(texts: string[]) {
      for (const text of texts) channel.publish(exchange, '', Buffer.from(text), { persistent: true });
      return channel.waitForConfirms();
    },
  };
}

/** As the guide's client: after an error it subscribes again, after its last cursor. */
function startReader(url: () => string, query: string, tap: string) {
  const reader = { messages: [], gaps: [], errors: [], cursor: null };
  const subscribe = () => subscribeWs(url(), query, { tap, after: reader.cursor });
  let stream = subscribe();
  const timer = setInterval(() => {
    for (const { batch } of stream.results.splice(0).map(({ data }) => data)) {
      reader.gaps.push(...batch.gaps);
      reader.messages.push(...batch.messages.map((message) => ({ ...message, number: numberIn(message) })));
      reader.cursor = batch.cursor;
    }
    if (!stream.isDone) return;
    reader.errors.push(...stream.errors);
    stream = subscribe();
  }, 100);
  onTestFinished(() => {
    clearInterval(timer);
    return stream.close();
  });
  return reader;
}

/** Two gateways, and on each broker a tap with its readers and a producer that does not stop for the store. */
export async function underLoad(url: string) {
  const brokers = await Promise.all([onArtemis(), onRabbitMq()]);
  const views = [{ name: 'numbers', tap: 'artemis', schema: await fileWith('type Numbered { n: Int }') }];
  const config = { listen: { port: 0 }, store: { url }, views, brokers: brokers.map(({ entry }) => entry) };
  const start = () => Promise.all([gatewayForTest(config), gatewayForTest(config)]);
  let gateways = await start();
  let isSending = true;
  const taps = [];
  for (const [at, { entry, source, send }] of brokers.entries()) {
    const { name } = entry;
    await gateways[at].data(CONTRACT.InstallTap, { input: { broker: name, name, source } });
    await expect.poll(() => gateways[at].stateOf(name)).toBe('READY');
    const readers = [
      startReader(() => gateways[0].url, STREAMS.plain, name),
      startReader(() => gateways[1].url, STREAMS.plain, name),
      startReader(() => gateways[1].url, STREAMS.durable, name),
    ];
    if (name === 'artemis') {
      readers.push(startReader(() => gateways[0].url.replace('/graphql', '/views/graphql'), STREAMS.view, name));
    }
    const tap = { name, readers, sent: 0, sending: null };
    tap.sending = (async () => {
      for (; isSending && tap.sent < MOST_SENT; tap.sent += BURST) {
        await Promise.all([send(bodies(tap.sent + 1, tap.sent + BURST)), delay(BURST_EVERY_MS)]);
      }
    })();
    taps.push(tap);
  }
  async function stopSending() {
    isSending = false;
    await Promise.all(taps.map(({ sending }) => sending));
  }
  onTestFinished(stopSending);

  async function delivered(more: number) {
    for (const { readers, through } of taps.map(({ readers, sent }) => ({ readers, through: sent + more }))) {
      const least = () => Math.min(...readers.map(({ messages }) => messages.at(-1)?.number ?? 0));
      await expect.poll(least, PATIENT).toBeGreaterThanOrEqual(through);
    }
  }
  await delivered(100);
  return {
    delivered,
    data: (query: string, variables) => gateways[0].data(query, variables),
    stop: () => Promise.all(gateways.map((gateway) => gateway.stop())),
    async start() {
      gateways = await start();
    },
    /** For each tap: what the store has, and the numbers that it lacks. */
    async outcome() {
      await delivered(100);
      await stopSending();
      await delivered(0);
      const outcomes = [];
      for (const { name, readers, sent } of taps) {
        // Only the gateway that captures the tap can tell.
        await Promise.any(gateways.map((gateway) => gateway.settledGaps(name)));
        const stored = await storedIn(gateways[0], name);
        const has = new Set(stored.messages.map(({ number }) => number));
        const lost = numbers(1, sent)
          .map(Number)
          .filter((number) => !has.has(number));
        outcomes.push({ name, readers, sent, lost, ...stored });
      }
      return outcomes;
    },
  };
}

async function storedIn(gateway, tap: string) {
  const query = `query ($tap: String!, $after: String) { tap(name: $tap) { messages(first: 500, after: $after) {
    nodes { cursor possibleDuplicate body { text } } gaps { reason accuracy missed } pageInfo { hasNextPage endCursor } } } }`;
  const stored = { messages: [], gaps: [] };
  for (let page = { hasNextPage: true, endCursor: null }; page.hasNextPage; ) {
    const { nodes, gaps, pageInfo } = (await gateway.data(query, { tap, after: page.endCursor })).tap.messages;
    stored.messages.push(...nodes.map((message) => ({ ...message, number: numberIn(message) })));
    stored.gaps.push(...gaps);
    page = pageInfo;
  }
  return stored;
}
