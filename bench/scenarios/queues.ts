import { request } from 'undici';
import type { ArtemisEndpoints } from '../../src/sandbox/artemis.ts';
import { sendAmqp } from '../../test/support/clients/amqp.ts';
import { jolokia } from '../../test/support/clients/management.ts';
import { cpuSoFar, mapCpu } from '../cpu.ts';
import { prepareGateway } from '../gateway.ts';
import type { Contender, Scenario } from '../scenario.ts';

const QUEUES = 3000;
const PREFIX = 'bench.queue.';
const CREATED_AT_ONCE = 250;
/** The first queue holds this many messages, and the others none. */
const HELD = 7;
const LISTINGS_A_RUN = 20;

const QUERY = `{
  broker(name: "main") {
    ... on ArtemisBroker {
      queues(first: 10000) {
        unreadNodes
        nodes {
          name messageCount deliveringCount consumerCount scheduledCount
          messagesAdded messagesAcknowledged messagesExpired messagesKilled
        }
      }
    }
  }
}`;

type Rows = { name: string; messageCount: string }[];

async function post<Reply>(url: string, body: object, headers: Record<string, string> = {}): Promise<Reply> {
  const response = await request(url, {
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });
  return (await response.body.json()) as Reply;
}

type Exec = <Value>(operation: string, ...calls: unknown[][]) => Promise<Value[]>;

/** Calls an operation of the broker once for each list of arguments, in one bulk on a kept-alive connection. */
async function execOn(broker: ArtemisEndpoints): Promise<Exec> {
  const [mbean] = await jolokia<string[]>(broker, { type: 'search', mbean: 'org.apache.activemq.artemis:broker=*' });
  const { username, password } = broker.users.gateway;
  const headers = { authorization: `Basic ${btoa(`${username}:${password}`)}`, origin: 'http://localhost' };
  return async <Value>(operation: string, ...calls: unknown[][]) => {
    const bulk = calls.map((args) => ({ type: 'exec', mbean, operation, arguments: args }));
    const replies = await post<{ value: Value; error?: string }[]>(broker.managementUrl, bulk, headers);
    const error = replies.find((reply) => reply.error)?.error;
    if (error) throw new Error(error);
    return replies.map(({ value }) => value);
  };
}

async function createQueues(exec: Exec): Promise<void> {
  const calls = Array.from({ length: QUEUES }, (_, index) => {
    const name = `${PREFIX}${index}`;
    return [JSON.stringify({ name, address: name, 'routing-type': 'ANYCAST', 'auto-create-address': true })];
  });
  while (calls.length > 0) await exec('createQueue(java.lang.String)', ...calls.splice(0, CREATED_AT_ONCE));
}

function check(rows: Rows): void {
  const ours = rows.filter(({ name }) => name.startsWith(PREFIX));
  const isRight = ours.every(({ name, messageCount }) => messageCount === String(name === `${PREFIX}0` ? HELD : 0));
  if (isRight && ours.length === QUEUES && new Set(ours.map(({ name }) => name)).size === QUEUES) return;
  throw new Error('A listing lacks a queue, repeats one or has a wrong count.');
}

/** The clock runs from the request until its rows are parsed. */
function contender(name: string, list: () => Promise<Rows>): Contender {
  return {
    name,
    async run() {
      const cpuAtStart = cpuSoFar();
      let seconds = 0;
      for (let listing = 0; listing < LISTINGS_A_RUN; listing++) {
        const start = performance.now();
        const rows = await list();
        seconds += (performance.now() - start) / 1000;
        check(rows);
      }
      const cpuAtEnd = cpuSoFar();
      const cpuSeconds = mapCpu((part) => cpuAtEnd[part] - cpuAtStart[part]);
      return { messages: QUEUES * LISTINGS_A_RUN, seconds, cpuSeconds };
    },
  };
}

export const scenario: Scenario = {
  title: 'Listing 3,000 queues with their counters',
  unit: 'Queues',
  maxCost: 1.5,
  async prepare(lab) {
    const exec = await execOn(lab.broker);
    await createQueues(exec);
    await sendAmqp(lab.broker, `${PREFIX}0`, Array(HELD).fill({ body: 'held' }));
    const gateway = await prepareGateway(lab, 'postgres');
    await gateway.start();

    return [
      contender('Raw listQueues', async () => {
        const [json = ''] = await exec<string>('listQueues(java.lang.String,int,int)', ['', -1, -1]);
        return JSON.parse(json).data;
      }),
      contender('Tapline', async () => {
        type Reply = { data: { broker: { queues: { nodes: Rows } } }; errors?: Error[] };
        const { data, errors } = await post<Reply>(gateway.url, { query: QUERY });
        if (errors) throw new Error(errors[0]?.message);
        return data.broker.queues.nodes;
      }),
    ];
  },
};
