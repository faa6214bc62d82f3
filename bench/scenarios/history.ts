import type { Message } from '../../src/model/message.ts';
import { encodeCursor } from '../../src/store/log/cursor.ts';
import { cpuSoFar, mapCpu } from '../cpu.ts';
import { onPostgres } from '../disk.ts';
import { filledGateway } from '../filled.ts';
import type { StoreKind } from '../gateway.ts';
import type { Lab } from '../lab.ts';
import { checkMessage, messagesOf } from '../messages.ts';
import type { Contender, Scenario, Target } from '../scenario.ts';

const SIZES = [200_000, 2_000_000] as const;
const STORES = { postgres: 'PostgreSQL', embedded: 'embedded' } as const;
const MOST_COST = 1.5;
const PAGE = 100;
/** Its multiples spread evenly over a log, and never come back to one place. */
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

const NODE = 'correlationId body { base64 }';
const MESSAGES = `query ($tap: String!, $first: Int, $after: String, $filter: MessageFilter) {
  tap(name: $tap) { messages(first: $first, after: $after, filter: $filter) { nodes { ${NODE} } } }
}`;
const BY_ID = `query ($id: String!) { messagesById(id: $id) { nodes { ${NODE} } } }`;

type Filled = Awaited<ReturnType<typeof filledGateway>> & { tap: string; count: number };

interface Nodes {
  nodes: { correlationId: string; body: { base64: string } }[];
}

interface Question {
  /** How many make a run. */
  requests: number;
  /** How many messages it must give, from the numbered one on. */
  found: number;
  ask(gateway: Filled, number: number): Promise<Nodes>;
}

async function messages({ data, tap }: Filled, variables: object): Promise<Nodes> {
  return (await data<{ tap: { messages: Nodes } }>(MESSAGES, { tap, ...variables })).tap.messages;
}

const QUESTIONS: Record<string, Question> = {
  Page: {
    requests: 50,
    found: PAGE,
    ask: (gateway, number) =>
      messages(gateway, {
        first: PAGE,
        after: encodeCursor({ id: gateway.tapId }, { sequence: number, messages: number }),
      }),
  },
  'Id in a tap': {
    requests: 100,
    found: 1,
    ask: (gateway, number) => messages(gateway, { filter: { correlationId: `order-${number}` } }),
  },
  'Id in all taps': {
    requests: 100,
    found: 1,
    ask: async ({ data }, number) =>
      (await data<{ messagesById: Nodes }>(BY_ID, { id: `order-${number}` })).messagesById,
  },
};

function stored(number: number): Message {
  const [sent] = messagesOf({ first: number, count: 1 });
  const body: Buffer = sent?.body.content;
  const headers = [{ name: 'region', type: 'STRING', value: 'EU' } as const];
  const ids = { messageId: `m-${number}`, correlationId: `order-${number}` };
  return { envelope: { ...ids, headers, brokerHeaders: [], bodyKind: 'BYTES', bodySize: body.length }, body };
}

const nameOf = (question: string, kind: StoreKind, count: number): string =>
  `${question}, ${STORES[kind]}, ${count.toLocaleString('en-US')}`;

function contender(name: string, gateway: Filled, { requests, found, ask }: Question, seed: number): Contender {
  let place = seed;
  return {
    name,
    async run() {
      const cpuAtStart = cpuSoFar();
      let ms = 0;
      for (let request = 0; request < requests; request++) {
        place = (place + GOLDEN_RATIO) % 1;
        const number = Math.floor(place * (gateway.count - PAGE));
        const start = performance.now();
        const { nodes } = await ask(gateway, number);
        ms += performance.now() - start;
        if (nodes.length !== found) throw new Error(`${name} gave ${nodes.length} messages, and not ${found}.`);
        for (const [index, { correlationId, body }] of nodes.entries()) {
          checkMessage(number + index, correlationId, Buffer.from(body.base64, 'base64'));
        }
      }
      const cpuAtEnd = cpuSoFar();
      const cpuSeconds = mapCpu((part) => cpuAtEnd[part] - cpuAtStart[part]);
      return { messages: requests, seconds: ms / 1000, cpuSeconds, figures: { 'ms each': ms / requests } };
    },
  };
}

async function contendersOn(lab: Lab, kind: StoreKind): Promise<Contender[]> {
  const gateways: Filled[] = [];
  for (const count of SIZES) {
    const tap = `bench.${kind}.${count}`;
    gateways.push({ ...(await filledGateway(lab, kind, { tap, count, messageOf: stored })), tap, count });
  }
  return Object.entries(QUESTIONS).flatMap(([name, question], index) =>
    gateways.map((gateway) => contender(nameOf(name, kind, gateway.count), gateway, question, index / Math.PI)),
  );
}

export const scenario: Scenario = {
  title: 'History at 200,000 and at 2,000,000 stored 1 KiB messages',
  unit: 'Requests',
  targets: (resultOf) =>
    Object.keys(QUESTIONS).map((question): Target => {
      const rateAt = (count: number): number => resultOf(nameOf(question, 'postgres', count)).rate.median;
      const label = `${question}, times as long at 2,000,000`;
      return { label, value: rateAt(SIZES[0]) / rateAt(SIZES[1]), most: MOST_COST };
    }),
  async prepare(lab) {
    const contenders = await Promise.all([contendersOn(lab, 'postgres'), contendersOn(lab, 'embedded')]);
    // So that writing out what the filling left does not fall on the clock.
    await onPostgres(lab.postgres.url, 'checkpoint');
    return contenders.flat();
  },
};
