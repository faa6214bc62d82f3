import { gzipSync } from 'node:zlib';
import rhea from 'rhea';
import { subscriber } from '../../test/durable/subscribers.ts';
import { sendAmqp } from '../../test/support/clients/amqp.ts';
import { prepareGateway } from '../gateway.ts';
import { routeThrough, timeDeliveries } from '../live.ts';
import { order } from '../orders.ts';
import { probed } from '../probe.ts';
import type { Contender, Scenario } from '../scenario.ts';
import { scrape } from '../scrape.ts';
import { installTap } from '../tap.ts';
import { until } from '../until.ts';

const TAP = 'bench.filters';
const [BURSTS, BURST] = [10, 500];
const DECODINGS = 'Decodings a message';
const STREAM = `subscription ($filter: MessageFilter) {
  batch: capturedMessages(tap: "${TAP}", filter: $filter) { cursor gaps { reason } messages { correlationId body { json } } }
}`;

export const scenario: Scenario = {
  title: 'Live subscribers with filters of their own, which share gzip orders among them',
  targets: (resultOf) => [
    {
      label: 'With 100 subscribers, decodings of each message',
      value: resultOf('100').figures[DECODINGS] ?? Number.NaN,
      most: 1,
    },
  ],
  async prepare(lab) {
    const gateway = await prepareGateway(lab, 'postgres');
    const route = routeThrough(gateway, await probed(gateway.start), TAP, 0);
    await installTap(lab, gateway, TAP);
    const burst = Array.from({ length: BURST }, (_, number) => ({
      content_encoding: 'gzip',
      body: rhea.message.data_section(gzipSync(order(number).body)),
    }));
    const contender = (count: number): Contender => ({
      name: String(count),
      async run() {
        let delivered = 0;
        const subscribers = Array.from({ length: count }, (_, share) => {
          const filter = { where: 'int(body.payment.total) % count == share', variables: { count, share } };
          return subscriber('ws', gateway.url, { query: STREAM, variables: { filter } }, ({ messages }) => {
            delivered += messages.length;
          });
        });
        await Promise.all(subscribers.map(({ opened }) => opened));
        const before = (await scrape(gateway)).decodedBodies;
        const sample = await timeDeliveries(route, BURSTS * BURST, async () => {
          for (let sent = BURST; sent <= BURSTS * BURST; sent += BURST) {
            await sendAmqp(lab.broker, TAP, burst, { routing: 'multicast' });
            await until('each order has reached one subscriber', async () => delivered === sent);
          }
        });
        for (const each of subscribers) each.disconnect();
        return {
          ...sample,
          figures: { [DECODINGS]: ((await scrape(gateway)).decodedBodies - before) / sample.messages },
        };
      },
    });
    return [1, 100].map(contender);
  },
};
