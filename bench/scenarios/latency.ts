import { once } from 'node:events';
import rhea, { type EventContext } from 'rhea';
import type { Lab } from '../lab.ts';
import { type Route, sendPaced, taplineRoute } from '../live.ts';
import type { Contender, Scenario } from '../scenario.ts';
import { clock } from '../schedule.ts';
import { Subscribers } from '../subscribers.ts';

const PACE = { perSecond: 1000, seconds: 6 };
/** At this rate the compilers of the broker and of Node take that long to settle. */
const WARM_UP = { ...PACE, seconds: 20 };

/** A subscription of its own that is not durable, so the broker writes nothing to disk for it. */
function directRoute({ broker }: Lab): Route {
  return {
    address: 'bench.direct',
    routing: 'multicast',
    next: 0,
    async subscribe() {
      const options = { host: '127.0.0.1', port: broker.port, reconnect: false, tcp_no_delay: true };
      const connection = rhea.create_container().connect({ ...options, ...broker.users.app });
      const subscribers = new Subscribers(this.next);
      const receive = subscribers.add(() => {
        connection.close();
        return once(connection, 'connection_close');
      });
      const receiver = connection.open_receiver({ source: { address: this.address, capabilities: ['topic'] } });
      receiver.on('message', ({ message }: EventContext) =>
        receive(message?.correlation_id, message?.body.content, clock()),
      );
      await once(receiver, 'receiver_open');
      return subscribers;
    },
  };
}

export const scenario: Scenario = {
  title: 'From publish to one subscriber, at 1,000 durable 1 KiB messages a second',
  targets(resultOf) {
    const p99 = (name: string): number => resultOf(name).figures['p99 ms'] ?? Number.NaN;
    const value = p99('Tapline, PostgreSQL') - p99('Direct AMQP consumer');
    return [{ label: 'PostgreSQL, ms more than the direct consumer at p99', value, most: 20 }];
  },
  async prepare(lab) {
    const contender = (name: string, route: Route): Contender => ({
      name,
      async run() {
        const subscribers = await route.subscribe(1);
        return sendPaced(lab, route, subscribers, route.next === 0 ? WARM_UP : PACE).finally(() => subscribers.leave());
      },
    });
    return [
      contender('Direct AMQP consumer', directRoute(lab)),
      contender('Tapline, PostgreSQL', await taplineRoute(lab, 'postgres')),
      contender('Tapline, embedded', await taplineRoute(lab, 'embedded')),
    ];
  },
};
