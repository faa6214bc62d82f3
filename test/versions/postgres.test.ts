import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { type PostgresServer, startPostgres } from '../../src/sandbox/postgres.ts';
import { TESTED } from '../../src/sandbox/versions.ts';
import { openEngine } from '../../src/store/engines/open.ts';
import { silentLogger } from '../support/engines.ts';
import { expectGatewaysToWorkOn, expectSpaceToGoBackOn } from './store-journey.ts';

describe.each(TESTED.PostgreSQL)('PostgreSQL %s', (version) => {
  let server: PostgresServer;
  beforeAll(async () => {
    server = await startPostgres({ version });
  }, 600_000);
  afterAll(() => server?.destroy());

  test('is that version, and is not taken for a pooler', async () => {
    const engine = await openEngine({ url: server.url }, silentLogger);
    onTestFinished(engine.close);
    expect(await engine.db.execute('show server_version')).toEqual([
      { server_version: expect.stringContaining(version) },
    ]);
    expect(engine.sharing.isPooled).toBe(false);
  });

  test('two gateways migrate, capture, search and trim', async () => {
    await expectGatewaysToWorkOn(await server.createDatabase());
  });

  test("a deleted tap's space goes back to the disk", async () => {
    await expectSpaceToGoBackOn(await server.createDatabase());
  });
});
