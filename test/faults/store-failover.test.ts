import { expect, test } from 'vitest';
import { numberIn, underLoad } from './store-load.ts';
import { execute, setForServer, startPair, throughPooler, urlOf } from './store-pair.ts';

const SET_BACK = expect.stringContaining('The store has failed over');

/** The store has each number once and in order. Each reader has all that it has, and no cursor or id for two messages. */
function expectReadersToAgree({ messages, readers, gaps }) {
  const firsts = messages.filter(({ possibleDuplicate }) => !possibleDuplicate).map(({ number }) => number);
  expect(firsts).toEqual([...new Set(firsts)].sort((a, b) => a - b));
  for (const reader of readers) {
    const has = new Set(reader.messages.map(({ number }) => number));
    expect(messages.filter(({ number }) => !has.has(number))).toEqual([]);
    for (const key of ['cursor', 'id']) {
      const named = new Map(reader.messages.map((message) => [message[key], message.number]));
      expect(reader.messages.filter((message) => named.get(message[key]) !== message.number)).toEqual([]);
    }
    if (gaps.length > 0) expect(reader.gaps).toContainEqual({ reason: 'STORE_FAILOVER' });
  }
}

/** The standby falls behind, by messages that every reader gets. */
async function behindBy(count: number, load, { primary, standby, replication }) {
  const [{ lsn }] = await execute(primary, 'select pg_current_wal_lsn()::text as lsn');
  await expect.poll(() => execute(standby, `select where pg_last_wal_replay_lsn() >= '${lsn}'`)).toHaveLength(1);
  replication.lose(true);
  await load.delivered(count);
}

test.each(['directly', 'through PgBouncer'])('a failover to a synchronous standby loses nothing, %s', async (way) => {
  const { primary, standby } = await startPair();
  await setForServer(primary, `synchronous_standby_names = '*'`);
  const reach = (server) => (way === 'directly' ? server : throughPooler(server));
  // The standby first, so that the gateways have to choose.
  const load = await underLoad(urlOf(await reach(standby), await reach(primary)));
  await primary.kill();
  await execute(standby, 'select pg_promote()');
  for (const outcome of await load.outcome()) {
    expect(outcome).toMatchObject({ lost: [], gaps: [] });
    expectReadersToAgree(outcome);
  }
});

test('what an asynchronous standby lacks is counted in a gap, and no cursor leads past other messages', async () => {
  const pair = await startPair();
  const load = await underLoad(urlOf(pair.primary, pair.standby));
  await behindBy(200, load, pair);
  await pair.primary.kill();
  await execute(pair.standby, 'select pg_promote()');
  for (const outcome of await load.outcome()) {
    const { name, lost, gaps, readers } = outcome;
    expect(lost.length).toBeGreaterThan(100);
    expect(gaps).toEqual([{ reason: 'STORE_FAILOVER', accuracy: 'AT_MOST', missed: expect.any(String) }]);
    expect(Number(gaps[0].missed)).toBeGreaterThanOrEqual(lost.length);
    expectReadersToAgree(outcome);
    for (const { errors } of readers) expect(errors).toContainEqual(expect.objectContaining({ message: SET_BACK }));

    // The log has long passed this cursor's number again.
    const { id, cursor } = readers[0].messages.find(({ number }) => number === lost[50]);
    const { tap, node } = await load.data(
      `query ($name: String!, $id: ID!, $cursor: String) {
        node(id: $id) { id } tap(name: $name) { messages(after: $cursor, first: 1) { gaps { reason } nodes { body { text } } } } }`,
      { name, id, cursor },
    );
    expect(node).toBeNull();
    expect(tap.messages.gaps).toEqual([{ reason: 'STORE_FAILOVER' }]);
    expect(numberIn(tap.messages.nodes[0])).toBe(outcome.messages[lost[0] - 1].number);
  }
});

test('gateways that start after such a failover report a gap too', async () => {
  const pair = await startPair();
  const load = await underLoad(urlOf(pair.primary, pair.standby));
  await behindBy(200, load, pair);
  await load.stop();
  await pair.primary.kill();
  await execute(pair.standby, 'select pg_promote()');
  await load.start();
  for (const outcome of await load.outcome()) {
    expect(outcome.lost.length).toBeGreaterThan(100);
    expect(outcome.gaps[0]).toEqual({ reason: 'STORE_FAILOVER', accuracy: 'UNKNOWN', missed: null });
    expect(outcome.gaps.filter(({ reason }) => reason !== 'STORE_FAILOVER')).toEqual([]);
    expectReadersToAgree(outcome);
  }
});
