import { readFile } from 'node:fs/promises';
import postgres from 'postgres';
import { expect, onTestFinished, test } from 'vitest';
import { ARTEMIS_VERSIONS, startArtemis } from '../../src/sandbox/artemis.ts';
import { startPostgres } from '../../src/sandbox/postgres.ts';
import { sendAmqp } from '../support/clients/amqp.ts';
import { createAnycastQueue, exec, read, readQueue } from '../support/clients/management.ts';

const withQueue = (name: string) => (xml: string) =>
  xml.replace('<addresses>', `$&<address name="${name}"><anycast><queue name="${name}"/></anycast></address>`);

test.each(ARTEMIS_VERSIONS)(
  'Artemis %s takes a name, TLS, denied operations and edits to broker.xml',
  async (version) => {
    const broker = await startArtemis({
      version,
      name: 'R&D',
      tls: true,
      deniedOperations: ['addSecuritySettings'],
      editBrokerXml: (xml) =>
        withQueue('first')(xml).replace(
          '</name>',
          '$&<configuration-file-refresh-period>200</configuration-file-refresh-period>',
        ),
    });
    onTestFinished(broker.destroy);
    expect(await read(broker, 'Name')).toBe('R&D');

    expect(await readFile(broker.caFile, 'utf8')).toBe(broker.caPem);
    await sendAmqp(broker, 'first', [{ body: 'over TLS' }]);
    expect(await readQueue(broker, 'first', 'first', 'ConfigurationManaged')).toBe(true);
    const byName = { ...broker, managementUrl: broker.managementUrl.replace('127.0.0.1', 'localhost') };
    expect(await read(byName, 'Version')).toBe(version);
    await expect(read({ ...broker, caPem: undefined }, 'Version')).rejects.toThrow(/certificate/);

    for (const count of [9, 13]) {
      const operation = `addSecuritySettings(${Array(count).fill('java.lang.String')})`;
      await expect(exec(broker, operation, ...Array(count).fill('amq'))).rejects.toThrow(/Jolokia 403/);
    }
    await exec(broker, 'removeSecuritySettings(java.lang.String)', 'amq');

    await broker.editBrokerXml(withQueue('second'));
    await expect.poll(() => read(broker, 'QueueNames')).toEqual(expect.arrayContaining(['first', 'second']));
  },
);

test('Artemis keeps its ports and data over a kill and a restart, and is gone once destroyed', async () => {
  const broker = await startArtemis({ version: '2.57.0' });
  onTestFinished(broker.destroy);
  await createAnycastQueue(broker, 'kept');
  await sendAmqp(broker, 'kept', [{ body: 'durable', durable: true }]);

  await broker.kill();
  await expect(read(broker, 'Version')).rejects.toThrow(/ECONNREFUSED/);
  await broker.start();
  await sendAmqp(broker, 'kept', [{ body: 'lost in a restart' }]);
  expect(await readQueue(broker, 'kept', 'kept', 'MessageCount')).toBe(2);
  await broker.restart();
  expect(await readQueue(broker, 'kept', 'kept', 'MessageCount')).toBe(1);

  await broker.destroy();
  await expect(read(broker, 'Version')).rejects.toThrow(/ECONNREFUSED/);
  await expect(broker.start()).rejects.toThrow('destroyed');
});

test('a broker that cannot start says why', async () => {
  const editBrokerXml = (xml: string) => xml.replace('</name>', '$&<no-such-setting/>');
  await expect(startArtemis({ version: '2.57.0', editBrokerXml })).rejects.toThrow(/exited.*no-such-setting/s);
});

test('PostgreSQL keeps its port and data over a stop, a kill and a restart', async () => {
  const server = await startPostgres();
  onTestFinished(server.destroy);
  const url = await server.createDatabase();
  async function query(statement: string) {
    const sql = postgres(url, { max: 1 });
    return sql.unsafe(statement).finally(() => sql.end());
  }
  // An unlogged table survives a clean stop, and is emptied by a crash.
  await query('create table kept as select 1; create unlogged table fragile as select 1');
  const counts = async () =>
    (await query('select (select count(*)::int from kept) as kept, count(*)::int as fragile from fragile'))[0];

  await server.stop();
  await expect(counts()).rejects.toThrow(/ECONNREFUSED/);
  await server.start();
  expect(await counts()).toEqual({ kept: 1, fragile: 1 });
  await server.kill();
  await server.restart();
  expect(await counts()).toEqual({ kept: 1, fragile: 0 });
});
