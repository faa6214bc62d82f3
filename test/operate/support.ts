import { expect } from 'vitest';

const FAILURE = '... on Failure { code field message hazards { code severity } }';
const TALLY = 'count matched skipped missingIds targets { name count }';
const HAZARDS = 'hazards { code severity }';
const OUTCOME = `done left messageCount messages { ${TALLY} } ${HAZARDS}`;
const REPLAY = 'id state detail total sent possibleDuplicates skipped cursor through cancelRequested address';

export const QUEUED = `brokerId messageId correlationId subject replyTo groupId contentType routingKey redelivered cutHeaders
  headers { name type value } origin { address queue reason } body { kind text json base64 rendering sizeBytes truncated }`;

const SUCCESS = {
  retryMessages: OUTCOME,
  moveMessages: OUTCOME,
  purgeMessages: OUTCOME,
  peekQueue: `hasMore messages { ${QUEUED} }`,
  sendMessage: `messageId node ${HAZARDS}`,
  replayMessages: `replay { ${REPLAY} } ${HAZARDS}`,
  cancelReplay: `replay { ${REPLAY} }`,
};

const withBroker = (name, input) => (/replay/i.test(name) ? input : { broker: 'main', ...input });

/** The queue operations, as a client of this gateway. */
export function operations({ data }) {
  const replay = async (id) => (await data(`query ($id: ID!) { replay(id: $id) { ${REPLAY} } }`, { id })).replay;
  return {
    replay,
    remainder: async ({ id }) => (await data(`{ replay(id: "${id}") { remainder } }`)).replay.remainder,
    async run(name, input) {
      const type = name[0].toUpperCase() + name.slice(1);
      const query = `mutation ($input: ${type}Input!) {
        ${name}(input: $input) { ${FAILURE} ... on ${type}Success { ${SUCCESS[name]} } }
      }`;
      return (await data(query, { input: withBroker(name, input) }))[name];
    },
    async plan(name, input) {
      const query = `query ($change: ChangeInput!) {
        plan(change: $change) { steps { description } ${HAZARDS} messages { ${TALLY} } }
      }`;
      return (await data(query, { change: { [name]: withBroker(name, input) } })).plan;
    },
    async browse(queue, variables = {}) {
      const query = `query ($queue: String!, $filter: String, $first: Int, $after: String) {
        browseQueue(broker: "main", queue: $queue, filter: $filter, first: $first, after: $after) {
          nodes { ${QUEUED} } pageInfo { hasNextPage endCursor }
        }
      }`;
      return (await data(query, { queue, ...variables })).browseQueue;
    },
    /** Resolves with the replay once it has ended. */
    async ended(started) {
      expect(started).toHaveProperty('replay');
      await expect.poll(async () => (await replay(started.replay.id)).state).not.toBe('RUNNING');
      return replay(started.replay.id);
    },
    async audit() {
      const query = '{ auditEvents(first: 1000) { nodes { action actor description outcome } } }';
      return (await data(query)).auditEvents.nodes;
    },
  };
}

export const hazard = (severity, code) => ({ severity, code });
export const textsOf = (messages) => messages.map(({ body }) => body.text);
