import { sendAmqp } from '../../test/support/clients/amqp.ts';
import type { Lab } from '../lab.ts';
import { type Route, sendPaced, taplineRoute, timeDeliveries, usualRoute } from '../live.ts';
import { messagesOf } from '../messages.ts';
import type { Contender, Sample, Scenario } from '../scenario.ts';
import type { Subscribers } from '../subscribers.ts';

const SUBSCRIBERS = 100;
/** Yoga's pub/sub throws once 1,024 events wait for a subscriber. */
const BURST = 500;
const RUN_MS = 3000;
const STEADY = { perSecond: 100, seconds: 3 };
const PER_CPU_SECOND = 'Per server CPU-s';

/** As fast as the subscribers get them: each burst follows when all have the one before. */
async function sendBursts({ broker }: Lab, route: Route, subscribers: Subscribers): Promise<Sample> {
  const [first, framesBefore] = [route.next, subscribers.frames];
  const sample = await timeDeliveries(route, 0, async () => {
    for (const end = performance.now() + RUN_MS; performance.now() < end; route.next += BURST) {
      const messages = messagesOf({ first: route.next, count: BURST });
      await sendAmqp(broker, route.address, messages, { routing: route.routing });
      await subscribers.reach(route.next + BURST);
    }
  });
  const messages = (route.next - first) * SUBSCRIBERS;
  return { ...sample, messages, figures: { 'Per frame': messages / (subscribers.frames - framesBefore) } };
}

export const scenario: Scenario = {
  title: '100 live subscribers of one address',
  unit: 'Deliveries',
  targets(resultOf) {
    const yieldOf = (name: string): number => resultOf(name).figures[PER_CPU_SECOND] ?? Number.NaN;
    const value = yieldOf('Tapline, PostgreSQL') / yieldOf("Yoga's pub/sub");
    const steady = yieldOf('Tapline, PostgreSQL, 100 a second') / yieldOf("Yoga's pub/sub, 100 a second");
    return [
      { label: "PostgreSQL in bursts, times Yoga's deliveries per server CPU-second", value, least: 8 },
      { label: 'The same at 100 a second', value: steady, least: 2.5 },
    ];
  },
  async prepare(lab) {
    const contender = (name: string, route: Route, send: typeof sendBursts): Contender => ({
      name,
      async run() {
        const subscribers = await route.subscribe(SUBSCRIBERS);
        const sample = await send(lab, route, subscribers).finally(() => subscribers.leave());
        const perFrame = sample.figures?.['Per frame'] ?? Number.NaN;
        const figures = { [PER_CPU_SECOND]: sample.messages / sample.cpuSeconds.node, 'Per frame': perFrame };
        return { ...sample, figures };
      },
    });
    const sendSteadily: typeof sendBursts = (...to) => sendPaced(...to, STEADY);
    const [yoga, postgres] = [await usualRoute(lab, 'bench.yoga', null), await taplineRoute(lab, 'postgres')];
    return [
      contender("Yoga's pub/sub", yoga, sendBursts),
      contender('Tapline, PostgreSQL', postgres, sendBursts),
      contender('Tapline, embedded', await taplineRoute(lab, 'embedded'), sendBursts),
      contender("Yoga's pub/sub, 100 a second", yoga, sendSteadily),
      contender('Tapline, PostgreSQL, 100 a second', postgres, sendSteadily),
    ];
  },
};
