import { readFile, writeFile } from 'node:fs/promises';
import { expect, it, onTestFinished } from 'vitest';
import { spawnGateway } from '../support/gateway.ts';
import { request, subscribeWs } from '../support/graphql.ts';
import { freshDatabase } from '../support/servers.ts';
import { fileWith } from '../views/support.ts';

const entry = (name) => ({ name, token: `${name}-secret`, role: 'viewer' });

it('SIGHUP applies a good file whole, and nothing of a bad one', async () => {
  const config = { listen: { port: 0 }, store: { url: await freshDatabase() }, brokers: [] };
  const { url, log, signal } = await spawnGateway({ ...config, auth: { tokens: [entry('kept'), entry('gone')] } });
  const { file } = log.find(({ msg }) => msg === 'listening');
  expect(await readFile(file, 'utf8')).toContain('gone-secret');

  async function reload(content) {
    const seen = log.length;
    await writeFile(file, typeof content === 'string' ? content : JSON.stringify(content));
    void signal('SIGHUP');
    await expect.poll(() => log.slice(seen).some(({ msg }) => msg.startsWith('reload'))).toBe(true);
    return log.slice(seen).filter(({ msg }) => /reload|restart/.test(msg));
  }
  const works = async (name) => !(await request(url, '{ __typename }', {}, `${name}-secret`)).errors;
  const working = () => Promise.all(['kept', 'gone', 'new'].map(works));
  const [kept, gone] = ['kept', 'gone'].map((name) => {
    const stream = subscribeWs(url, 'subscription { statusChanged { __typename } }', {}, `${name}-secret`);
    onTestFinished(stream.close);
    return stream;
  });

  const auth = { tokens: [entry('kept'), entry('new')] };
  const view = { name: 'orders', tap: 'orders', schema: await fileWith('type Order { id: ID }') };
  for (const [content, reason] of [
    ['{ "auth": "new-secret', 'closing quote'],
    [{ ...config, auth, leaseTime: 'soon' }, 'leaseTime'],
    [config, 'Removing auth needs a restart'],
    [{ ...config, auth, views: [{ ...view, where: 'body.' }] }, ':1: views[0].where'],
  ]) {
    expect(await reload(content)).toMatchObject([{ level: 'error', reason: expect.stringContaining(reason) }]);
    expect(await working()).toEqual([true, true, false]);
  }
  expect(gone.isDone).toBe(false);

  expect(await reload({ ...config, auth, views: [view], leaseTime: '9s' })).toMatchObject([
    { keys: ['leaseTime'] },
    { msg: 'reloaded' },
  ]);
  expect(await working()).toEqual([true, false, true]);
  await expect.poll(() => gone.errors).toMatchObject([{ extensions: { code: 'UNAUTHENTICATED' } }]);
  const typed = await request(
    url.replace('/graphql', '/views/graphql'),
    '{ __type(name: "Order") { name } }',
    {},
    'new-secret',
  );
  expect(typed.data.__type).toEqual({ name: 'Order' });
  expect(kept).toMatchObject({ isDone: false, errors: [] });
  expect(JSON.stringify(log)).not.toContain('-secret');
  expect(await signal('SIGTERM')).toBe(0);
});
