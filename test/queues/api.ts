import { expect } from 'vitest';
import { subscribeWs } from '../support/graphql.ts';

const FAILURE = '... on Failure { code field message }';
const HAZARDS = 'hazards { code severity }';
const COVERAGE = 'total matched unsearched unread';
const GROUPS = `${COVERAGE} ungrouped groups { key count value address queue reason error oldestAt newestAt sample { messageId } }`;
export const JOB = 'id state detail total done left possibleDuplicates';
export const SENT = `messageId correlationId subject groupId sentAt priority durable contentType damage headers { name type value }
  body { kind base64 text json truncated }`;

const SUCCESS = {
  summariseQueue: `${GROUPS} ${HAZARDS}`,
  planQueueJob: `plan mendedBody { text } ${GROUPS} ${HAZARDS} messages { count skipped missingIds targets { name count } }`,
  startQueueJob: `job { ${JOB} }`,
  cancelQueueJob: `job { ${JOB} }`,
};

const MESSAGES = `subscription ($input: QueueMessagesInput!) {
  queueMessages(input: $input) { isLast ${COVERAGE} messages { key routingKey origin { address queue reason error } ${SENT} } }
}`;

/** Looks and jobs, as a client of this gateway, on the queues of one place. */
export function queueApi({ data, url }, place, token?: string) {
  async function run(name, input) {
    const type = name[0].toUpperCase() + name.slice(1);
    const query = `mutation ($input: ${type}Input!) { ${name}(input: $input) { ${FAILURE} ... on ${type}Success { ${SUCCESS[name]} } } }`;
    return (await data(query, { input }))[name];
  }
  const job = async (id) => (await data(`query ($id: ID!) { queueJob(id: $id) { ${JOB} } }`, { id })).queueJob;
  const plan = (action, queue, more = { all: true }) => run('planQueueJob', { ...place, action, queue, ...more });
  const stream = (queue, more = {}) => subscribeWs(url, MESSAGES, { input: { ...place, queue, ...more } }, token);

  /** Accepts every hazard of the plan. */
  async function start(planned, more = {}) {
    expect(planned).toHaveProperty('plan');
    const acceptHazards = planned.hazards.map(({ code }) => code);
    const started = await run('startQueueJob', { plan: planned.plan, acceptHazards, ...more });
    expect(started).toHaveProperty('job');
    return started.job;
  }

  async function ended({ id }) {
    await expect.poll(async () => (await job(id)).state, { timeout: 120_000 }).not.toBe('RUNNING');
    return job(id);
  }

  return {
    run,
    job,
    plan,
    start,
    ended,
    stream,
    summary: (queue, more = {}) => run('summariseQueue', { ...place, queue, ...more }),
    carryOut: async (...given) => ended(await start(await plan(...given))),
    async read(queue, more = {}) {
      const open = stream(queue, more);
      await expect.poll(() => open.isDone).toBe(true);
      await open.close();
      expect([open.errors, open.results.at(-1)?.data.queueMessages.isLast]).toEqual([[], true]);
      return open.results.flatMap((result) => result.data.queueMessages.messages);
    },
  };
}

export const where = (expression: string) => ({ filter: { where: expression } });
export const succeeded = (count: number) => ({ state: 'SUCCEEDED', detail: null, done: count, possibleDuplicates: 0 });
