import { monitorEventLoopDelay } from 'node:perf_hooks';
import { createClient } from 'graphql-ws';
import pLimit from 'p-limit';
import WebSocket from 'ws';
import { CUSTOMERS, customersOf } from '../customers.ts';
import { prepareGateway } from '../gateway.ts';
import type { Lab } from '../lab.ts';
import { type Audience, type Route, sendPaced } from '../live.ts';
import { memoryOf, probed, usageOf } from '../probe.ts';
import { stopCleanly } from '../programs.ts';
import type { Contender, Scenario } from '../scenario.ts';
import { clock } from '../schedule.ts';
import { installTap } from '../tap.ts';
import { until } from '../until.ts';

const FEW = 50;
const PACE = { perSecond: 1000, seconds: 10 };
/** Long enough for the compilers of the broker and of a new gateway to settle. */
const WARM_UP = { perSecond: 1000, seconds: 10 };
const STREAM =
  'subscription { orders { cursor gaps { reason } messages { id payload { id payment { total } items { sku quantity } } } } }';

interface Event {
  orders: { gaps: unknown[]; messages: { payload: { id: string } }[] };
}

/** Stock clients, each with a token and a socket of its own. Each must get its customer's orders, once and in order. */
async function audienceOf(
  url: string,
  first: number,
  tokens: Promise<string>[],
): Promise<Audience & { leave(): Promise<unknown> }> {
  let [delivered, failure] = [first, null as unknown];
  const clients: ReturnType<typeof createClient>[] = [];
  const audience = {
    size: 1,
    frames: 0,
    onDelivery: (_number: number, _at: number): void => undefined,
    leave: () => Promise.all(clients.map((client) => client.dispose())),
    reach: async (end: number) =>
      void (await until('every order is delivered', () => {
        if (failure) throw new Error(`A subscription failed: ${JSON.stringify(failure)}`);
        return delivered === end;
      })),
  };
  await pLimit(50).map(tokens, async (token, customer) => {
    const connectionParams = { authorization: `Bearer ${await token}` };
    const client = createClient({ url, connectionParams, webSocketImpl: WebSocket, retryAttempts: 0 });
    clients.push(client);
    let expected = first + customer;
    await new Promise<void>((opened) => {
      const fail = (cause: unknown): void => {
        failure ??= cause;
        opened();
      };
      client.subscribe<Event>(
        { query: STREAM },
        {
          next({ data, errors }) {
            if (!data || errors || data.orders.gaps[0]) return fail(errors ?? 'a gap');
            audience.frames++;
            for (const { payload } of data.orders.messages) {
              if (Number(payload.id) !== expected) fail(`order ${payload.id} in place of ${expected}`);
              audience.onDelivery(expected, clock());
              expected += tokens.length;
              delivered++;
            }
            opened();
          },
          error: fail,
          complete: () => undefined,
        },
      );
    });
  });
  return audience;
}

/** A new gateway for each run, since a process keeps memory that earlier subscribers made it take. */
async function contender(lab: Lab, count: number): Promise<Contender> {
  const tap = `bench.${count}`;
  const { settings, tokenOf } = await customersOf(lab, tap);
  const gateway = await prepareGateway(lab, 'postgres', settings);
  const url = gateway.url.replace('http', 'ws').replace('/graphql', '/views/graphql');
  const route: Omit<Route, 'subscribe'> = { address: tap, routing: 'multicast', next: 0 };
  async function served(customers: number) {
    const audience = await audienceOf(
      url,
      route.next,
      Array.from({ length: customers }, (_, each) => tokenOf(each)),
    );
    await sendPaced(lab, route, audience, { ...WARM_UP, customers });
    return audience;
  }
  return {
    name: `${count.toLocaleString('en')} customers`,
    async run() {
      const server = await probed(gateway.start);
      route.server = server;
      if (route.next === 0) await installTap(lab, gateway, tap);
      await (await served(FEW)).leave();
      const before = await memoryOf(server);
      const audience = await served(count);
      const pauses = monitorEventLoopDelay();
      pauses.enable();
      const sample = await sendPaced(lab, route, audience, { ...PACE, customers: count });
      pauses.disable();
      const [{ residentBytes }, after] = [await usageOf(server), await memoryOf(server)];
      await audience.leave();
      await stopCleanly(server);
      const kibEach = (bytes: number): number => bytes / count / 1024;
      const memory = {
        'Heap KiB each': kibEach(after.heapUsed + after.external - before.heapUsed - before.external),
        'Resident KiB each': kibEach(residentBytes - before.rss),
      };
      return {
        ...sample,
        figures: { ...sample.figures, "Clients' longest pause ms": pauses.max / 1e6, ...(count > FEW && memory) },
      };
    },
  };
}

export const scenario: Scenario = {
  title: 'Subscribers of a view, each with a claim of their own, at 1,000 messages a second',
  unit: 'Deliveries',
  runsOnce: true,
  targets: (resultOf) =>
    Object.entries({ 'p99 ms': 250, 'Heap KiB each': 50, 'Resident KiB each': 50 }).map(([label, most]) => ({
      label,
      value: resultOf('5,000 customers').figures[label] ?? Number.NaN,
      most,
    })),
  prepare: async (lab) => [await contender(lab, FEW), await contender(lab, CUSTOMERS)],
};
