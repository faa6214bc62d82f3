import { setTimeout as delay } from 'node:timers/promises';
import { createClient } from 'graphql-ws';
import { expect, it, onTestFinished } from 'vitest';
import WebSocket from 'ws';
import { sendAmqp } from '../support/clients/amqp.ts';
import { CONTRACT } from '../support/contract.ts';
import { configFor, spawnGateway } from '../support/gateway.ts';
import { ARTEMIS_VERSIONS, sharedArtemis } from '../support/servers.ts';
import { newQueue, numbers, sendNumbers } from '../support/traffic.ts';
import { proxyTo } from './proxy.ts';

const CUTS = 20;
const QUICKLY = { interval: 5 };

/** Sends numbers until stopped. */
function startTraffic(broker, address) {
  const traffic = { sent: 0, isRunning: true };
  const finished = (async () => {
    for (; traffic.isRunning; await delay(10)) {
      await sendNumbers(broker, address, traffic.sent + 1, traffic.sent + 5, {
        application_properties: { region: 'EU' },
      });
      traffic.sent += 5;
    }
    return traffic.sent;
  })();
  finished.catch(() => undefined);
  const stop = () => {
    traffic.isRunning = false;
    return finished;
  };
  onTestFinished(async () => void (await stop()));
  return stop;
}

/** The stock client. It subscribes once, and keeps no position that it could pass back. */
function startReader(url, variables) {
  /** Each connection's messages, and how many entries of `log` were known to be acknowledged when it opened. */
  const streams = [];
  /** Every stored message once, in the order of first arrival. */
  const log = new Map();
  /** What cancels each acknowledgement so far. The client sends unanswered ones again when it reconnects. */
  const acknowledging = [];
  const reader = { streams, log, acknowledging, gaps: [], problems: [], confirmed: 0 };
  const client = createClient({
    url: url.replace('http', 'ws'),
    webSocketImpl: WebSocket,
    retryAttempts: Number.POSITIVE_INFINITY,
    retryWait: () => delay(20),
    // By default it gives up on a connection that is refused or reset.
    shouldRetry: () => true,
    on: { connected: () => streams.push({ confirmedBefore: reader.confirmed, places: [] }) },
  });
  onTestFinished(() => Promise.resolve(client.dispose()).catch(() => undefined));
  const error = (problem) => reader.problems.push(problem);

  function acknowledge({ cursor, place }) {
    const next = ({ data }) => {
      if (data?.acknowledge.__typename !== 'AcknowledgeSuccess') error(data);
      else reader.confirmed = Math.max(reader.confirmed, place);
    };
    const input = { tap: variables.tap, name: variables.name, through: cursor };
    const request = { query: CONTRACT.Acknowledge, variables: { input } };
    acknowledging.push(client.subscribe(request, { next, error, complete() {} }));
  }

  function next({ data, errors }) {
    if (errors) return error(errors);
    const { gaps, messages } = data.durableMessages;
    reader.gaps.push(...gaps);
    for (const message of messages) {
      if (!log.has(message.cursor)) log.set(message.cursor, { ...message, place: log.size + 1 });
      streams.at(-1).places.push(log.get(message.cursor).place);
    }
    if (messages.length > 0) acknowledge(log.get(messages.at(-1).cursor));
  }
  client.subscribe({ query: CONTRACT.Durable, variables }, { next, error, complete: () => error('completed') });
  return reader;
}

it.each(ARTEMIS_VERSIONS)(
  'a stock client gets every number in order through cut sockets, kill -9 and tap changes, on Artemis %s',
  async (version) => {
    const broker = await sharedArtemis(version);
    const config = await configFor(broker, { leaseTime: '500ms' });
    let gateway = await spawnGateway(config);
    const address = await newQueue(broker);
    const tap = await gateway.installTap(address);
    const proxy = await proxyTo(gateway.url);
    const reader = startReader(proxy.url, { tap, name: 'billing', start: 'NOW' });
    await expect
      .poll(async () => (await gateway.data(`{ tap(name: "${tap}") { readers } }`)).tap.readers, QUICKLY)
      .toBe(1);
    const stopTraffic = startTraffic(broker, address);

    /** Waits until messages that are new have come and been acknowledged. */
    async function flowing() {
      const before = reader.log.size;
      await expect.poll(() => reader.problems.length > 0 || reader.confirmed > before, QUICKLY).toBe(true);
      expect(reader.problems).toEqual([]);
    }

    const upheavals = {
      async 5() {
        await gateway.signal('SIGKILL');
        gateway = await spawnGateway(config);
        proxy.retarget(gateway.url);
      },
      async 10() {
        await gateway.installTap(address, { name: tap, filter: "region = 'EU'" });
        await sendAmqp(broker, address, [{ body: 'filtered out', application_properties: { region: 'US' } }]);
      },
      async 15() {
        const bounds = { buffer: { maxMessages: 20_000 }, retention: { maxMessages: 500_000, maxAge: '1h' } };
        await gateway.installTap(address, { name: tap, filter: "region = 'EU'", ...bounds });
      },
    };
    for (let cut = 1; cut <= CUTS; cut++) {
      await flowing();
      // Each cut takes a batch or an acknowledgement with it, and the gateway hears of only some.
      await proxy.swallow(cut % 2 === 0 ? 'gateway' : 'client');
      if (cut % 4 === 1) for (const cancel of reader.acknowledging.splice(0)) cancel();
      proxy.cut({ unnoticed: cut % 3 === 0 });
      await expect.poll(() => reader.streams.length, QUICKLY).toBeGreaterThan(cut + (cut > 5 ? 1 : 0));
      await flowing();
      await upheavals[cut]?.();
    }
    const sent = await stopTraffic();
    const messages = () => [...reader.log.values()];
    await expect.poll(() => messages().at(-1).body.text).toBe(String(sent));
    await expect.poll(() => reader.confirmed).toBe(reader.log.size);

    expect(await gateway.settledGaps(tap)).toEqual([]);
    expect(reader).toMatchObject({ gaps: [], problems: [] });
    expect(messages().map(({ body }) => body.text)).toEqual(numbers(1, sent));
    for (const { confirmedBefore, places } of reader.streams.filter(({ places }) => places.length > 0)) {
      expect(places[0]).toBeGreaterThan(confirmedBefore);
      expect(places).toEqual(places.map((_, index) => places[0] + index));
    }
    // What lost its acknowledgement for good did come again.
    expect(reader.streams.flatMap(({ places }) => places).length).toBeGreaterThan(sent);
    await gateway.removeTap(tap);
  },
);
