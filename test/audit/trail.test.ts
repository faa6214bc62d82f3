import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { applySteps, RECONCILER, writeToBroker } from '../../src/access/broker-writes.ts';
import { Failure } from '../../src/model/failure.ts';
import { openStore, type Store } from '../../src/store/store.ts';
import { ENGINES, freshStoreSettings, silentLogger } from '../support/engines.ts';
import { uniqueName } from '../support/servers.ts';
import { trailOn } from './support.ts';

const refuse = () => Promise.reject(new Failure('REFUSED', 'No.'));
const accept = async () => undefined;

describe.each(ENGINES)('the audit trail on %s', (engine) => {
  let store: Store;
  beforeAll(async () => {
    store = await openStore(await freshStoreSettings(engine), silentLogger);
  });
  afterAll(() => store?.close());

  function setUp(overrides = {}) {
    const broker = uniqueName('broker');
    const target = { broker, node: 'a', actor: 'token:ci', audit: trailOn(store), logger: silentLogger, ...overrides };
    return {
      target,
      write: (work, step = 'Create queue q') => writeToBroker(target, step, work),
      events: () => store.audit.list({ broker }, { before: undefined, limit: 100 }),
    };
  }

  test('an event is committed before the fence and the write, and gets its outcome after', async () => {
    const seen = [];
    const look = (when) => async () => void seen.push([when, await events()]);
    const { write, events } = setUp({ fence: look('fence') });
    await write(look('write'));
    const pending = [{ actor: 'token:ci', action: 'BROKER_WRITE', node: 'a', outcome: 'UNKNOWN', finishedAt: null }];
    expect(seen).toMatchObject([
      ['fence', pending],
      ['write', pending],
    ]);
    expect(await events()).toMatchObject([{ outcome: 'ACCEPTED', finishedAt: expect.any(Date) }]);
  });

  test.each([
    [new Failure('REFUSED', 'No\0.'), 'FAILED', 'REFUSED: No\ufffd.'],
    [new Failure('BROKER_UNREACHABLE', 'No answer.'), 'UNKNOWN', 'BROKER_UNREACHABLE: No answer.'],
    [new Error('hunter2'), 'UNKNOWN', expect.not.stringContaining('hunter2')],
  ])('a write that throws is recorded by what is known of it (%#)', async (error, outcome, detail) => {
    const { write, events } = setUp();
    await expect(write(() => Promise.reject(error))).rejects.toBe(error);
    expect(await events()).toMatchObject([{ outcome, detail }]);
  });

  test('a fenced write is not sent', async () => {
    const { write, events } = setUp({ fence: refuse });
    const work = vi.fn();
    await expect(write(work)).rejects.toThrow('No.');
    expect(work).not.toHaveBeenCalled();
    expect(await events()).toMatchObject([{ outcome: 'NOT_SENT' }]);
  });

  test('a write whose outcome cannot be saved at once stands, and gets it later', async () => {
    const finish = vi.spyOn(store.audit, 'finish').mockRejectedValue(new Error('The store is away.'));
    onTestFinished(() => finish.mockRestore());
    const { write, events } = setUp();
    await write(accept);
    expect(await events()).toMatchObject([{ outcome: 'UNKNOWN', finishedAt: null }]);
    finish.mockRestore();
    await expect.poll(events).toMatchObject([{ outcome: 'ACCEPTED' }]);
  });

  test("the reconciler's repeats share an event for each write and outcome, and a caller's do not", async () => {
    for (const [actor, attempts] of [
      [RECONCILER, [1, 2, 3]],
      ['local', [1, 1, 1, 1, 1, 1]],
    ]) {
      const { write, events } = setUp({ actor });
      for (const work of [refuse, refuse, accept, refuse, accept]) await write(work).catch(accept);
      await write(refuse, 'Create queue other').catch(accept);
      expect((await events()).map((event) => event.attempts)).toEqual(attempts);
    }
  });

  test("a divert's change is recorded without its values", async () => {
    const { target, events } = setUp({ facet: { apply: accept } });
    const divert = (filter) => ({ kind: 'DIVERT', name: 'd', spec: { filter } });
    await applySteps(target, [{ action: 'update', object: divert("pin = '1'"), found: divert("pin = '2'") }]);
    expect(await events()).toMatchObject([{ description: 'Change divert d: filter' }]);
  });

  test('retention keeps what is young, and two gateways delete what is old in batches', async () => {
    const attempt = { actor: 'local', action: 'MUTATION', broker: 'old', node: null, description: 'x' };
    for (let count = 0; count < 3; count++) await store.audit.add(attempt);
    await trailOn(store).runOnce();
    expect(await store.audit.count({ broker: 'old' })).toBe(3);
    expect(await store.audit.deleteOlder(-1000, 2)).toBe(2);
    await Promise.all([trailOn(store, -1000).runOnce(), trailOn(store, -1000).runOnce()]);
    expect(await store.audit.count({})).toBe(0);
  });
});
