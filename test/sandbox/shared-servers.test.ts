import postgres from 'postgres';
import rhea from 'rhea';
import { describe, expect, test } from 'vitest';
import { consumeAmqp, sendAmqp } from '../support/clients/amqp.ts';
import { createAnycastQueue, exec, jolokia, read, readQueue } from '../support/clients/management.ts';
import { ARTEMIS_VERSIONS, freshDatabase, sharedArtemis, uniqueName } from '../support/servers.ts';

describe.each(ARTEMIS_VERSIONS)('the shared Artemis %s', (version) => {
  test('is one broker, of that version', async () => {
    const [broker, again] = await Promise.all([sharedArtemis(version), sharedArtemis(version)]);
    expect(again).toEqual(broker);
    expect(await read(broker, 'Version')).toBe(version);
  });

  test('checks the password and the Origin of a management request', async () => {
    const broker = await sharedArtemis(version);
    const ask = (options) => jolokia(broker, { type: 'version' }, options);
    await expect(ask({ user: broker.users.gateway })).resolves.toHaveProperty('agent');
    await expect(ask({ user: { ...broker.users.admin, password: 'wrong' } })).rejects.toThrow(/HTTP 40[13]/);
    await expect(ask({ origin: 'http://elsewhere.invalid' })).rejects.toThrow(/Origin .* is not allowed/);
  });

  test('lets the app user do everything but manage', async () => {
    const roles = JSON.parse(await exec(await sharedArtemis(version), 'getRolesAsJSON(java.lang.String)', 'any'));
    expect(roles.find((role) => role.name === 'app')).toMatchObject({
      send: true,
      consume: true,
      browse: true,
      createAddress: true,
      deleteDurableQueue: true,
      manage: false,
    });
  });

  test('carries AMQP messages, decoded or raw, in order and past the window of a session', async () => {
    const broker = await sharedArtemis(version);
    const address = uniqueName('sandbox');
    const numbers = Array.from({ length: 5000 }, (_, n) => n);
    await createAnycastQueue(broker, address);
    await sendAmqp(
      broker,
      address,
      numbers.map((n) => (n % 2 ? { body: n } : rhea.message.encode({ body: n }))),
    );
    expect(await readQueue(broker, address, address, 'MessagesAdded')).toBe(5000);

    const consumer = await consumeAmqp(broker, address);
    await expect.poll(() => consumer.messages.length).toBe(5000);
    await consumer.close();
    expect(consumer.messages.map((message) => message.body)).toEqual(numbers);
    await expect.poll(() => readQueue(broker, address, address, 'MessageCount')).toBe(0);
  });

  test('refuses AMQP clients that lack the role or the password, and they say so', async () => {
    const broker = await sharedArtemis(version);
    const address = uniqueName('sandbox');
    await createAnycastQueue(broker, address);
    const signature = `addSecuritySettings(${Array(9).fill('java.lang.String')})`;
    await exec(broker, signature, address, ...Array(8).fill('tapline'));

    await expect(sendAmqp(broker, address, [{ body: 'no' }])).rejects.toThrow(/unauthorized/);
    await expect(consumeAmqp(broker, address)).rejects.toThrow(/unauthorized/);
    const user = { ...broker.users.gateway, password: 'wrong' };
    await expect(sendAmqp(broker, address, [{ body: 'no' }], { user })).rejects.toThrow(/authenticate/);
    await sendAmqp(broker, address, [{ body: 'yes' }], { user: broker.users.gateway });
    expect(await readQueue(broker, address, address, 'MessagesAdded')).toBe(1);
  });
});

test('each fresh database is empty, and durable by default', async () => {
  for (const url of await Promise.all([freshDatabase(), freshDatabase()])) {
    const sql = postgres(url);
    await sql`create table once (n int)`;
    const [settings] =
      await sql`select current_setting('fsync') as fsync, current_setting('synchronous_commit') as sync`;
    await sql.end();
    expect(settings).toEqual({ fsync: 'on', sync: 'on' });
  }
});
