import { setTimeout as delay } from 'node:timers/promises';
import { type Fault, type Scene, someBrokers } from './fault.ts';
import type { Wire } from './wire.ts';

const answer = (status: string, type: string, body: string, length = Buffer.byteLength(body)) =>
  `HTTP/1.1 ${status}\r\ncontent-type: ${type}\r\ncontent-length: ${length}\r\nconnection: close\r\n\r\n${body}`;

const RUBBISH = {
  'a login page': answer('200 OK', 'text/html', '<html><body>Please sign in</body></html>'),
  "a proxy's 404": answer('404 Not Found', 'text/html', '<html><body>No such page</body></html>'),
  "a proxy's 502": answer('502 Bad Gateway', 'text/plain', 'no upstream'),
  'an empty object': answer('200 OK', 'application/json', '{}'),
  null: answer('200 OK', 'application/json', 'null'),
  'a list of the wrong things': answer('200 OK', 'application/json', '[{"status":200,"value":7},"x"]'),
  'no body': answer('200 OK', 'application/json', ''),
  'half an answer': answer('200 OK', 'application/json', '[{"status":200,"val', 500),
  'no HTTP': '\u0000\u0001 ready\r\n',
};

const namesOf = (brokers) => brokers.map(({ name }) => name).join(', ');

/** Mostly brief; now and then past the 10 s that a gateway waits for a broker. */
async function silence({ random, isShort, note }: Scene, wires: Wire[]) {
  const forMs = random.between(2500, isShort ? 4000 : random.pick([4000, 4000, 13_000]));
  const isCut = random.pick([true, false]);
  note(`for ${forMs} ms, then ${isCut ? 'cut' : 'delivered late'}`);
  for (const wire of wires) wire.silence();
  await delay(forMs);
  for (const wire of wires) {
    if (isCut) wire.cut();
    wire.mend();
  }
}

function brokerSilence(port: 'amqp' | 'management', weight: number): Fault {
  return {
    weight,
    async inflict(scene) {
      const brokers = someBrokers(scene);
      scene.note(namesOf(brokers));
      await silence(
        scene,
        brokers.map(({ wires }) => wires[port]),
      );
    },
  };
}

export const NETWORK_FAULTS: Record<string, Fault> = {
  'amqp-silence': brokerSilence('amqp', 7),
  'management-hang': brokerSilence('management', 5),

  'postgres-silence': {
    weight: 6,
    async inflict(scene) {
      const which = scene.random.pick([[0], [1], [0, 1]]);
      scene.note(namesOf(which.map((at) => scene.lab.gateways[at])));
      scene.troublesStore();
      await silence(
        scene,
        which.map((at) => scene.lab.storeWires[at]),
      );
    },
  },

  // Only timeouts end this one: the gateway's, and the server's if it does not hear the gateway hang up.
  'connection-loss': {
    weight: 1,
    async inflict({ lab, random, isShort, note, troublesStore }) {
      const wires = { artemis: lab.artemis.wires.amqp, rabbitmq: lab.rabbit.wires.amqp, postgres: lab.storeWires[0] };
      const name = isShort ? 'artemis' : random.pick(Object.keys(wires));
      const tellsServer = isShort || random.pick([true, false]);
      note(`${name}, which ${tellsServer ? 'hears' : 'never hears'} the gateway hang up`);
      if (name === 'postgres') troublesStore();
      wires[name].lose(tellsServer);
      await lab.flowing();
    },
  },

  'management-rubbish': {
    weight: 10,
    async inflict(scene) {
      const { random, isShort, note } = scene;
      const brokers = someBrokers(scene);
      const kinds = random.shuffled(Object.keys(RUBBISH)).slice(0, isShort ? 4 : 2);
      note(`${namesOf(brokers)}: ${kinds.join(', ')}`);
      for (const kind of kinds) {
        for (const { wires } of brokers) wires.management.answer(RUBBISH[kind]);
        await delay(1500);
      }
      for (const { wires } of brokers) wires.management.mend();
    },
  },
};
