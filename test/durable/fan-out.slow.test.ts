import { expect, it, onTestFinished } from 'vitest';
import { sendAmqp } from '../support/clients/amqp.ts';
import { CONTRACT } from '../support/contract.ts';
import { configFor, spawnGateway } from '../support/gateway.ts';
import { sharedArtemis, uniqueName } from '../support/servers.ts';
import { numbers } from '../support/traffic.ts';
import { subscriber } from './subscribers.ts';

const COUNT = 50_000;
const CHUNK = 5000;
/** With this, all that a stalled subscriber is due is about 40 MB, several times what a socket's buffers take. */
const BODY = 'x'.repeat(512);

const INSTALL = `mutation ($input: InstallDurableSubscriptionInput!) {
  installDurableSubscription(input: $input) { __typename }
}`;
const READ = `subscription ($tap: String!, $name: String!, $bodies: Boolean!) {
  batch: durableMessages(tap: $tap, name: $name) {
    cursor gaps { reason } messages { correlationId body @include(if: $bodies) { base64 } }
  }
}`;
const POSITION = `query ($tap: String!, $name: String!) {
  durableSubscription(tap: $tap, name: $name) { attached throttled unacknowledged backlog cursor }
}`;
const TAP = 'query ($tap: String!) { tap(name: $tap) { readers storage { captured cursor } } }';

it('serves a fast, a stalled and a never-matching subscriber 50,000 messages, over WebSocket and SSE', async () => {
  const broker = await sharedArtemis('2.57.0');
  const gateway = await spawnGateway(await configFor(broker));
  // Nobody subscribes to this topic, so the shared broker keeps nothing.
  const address = uniqueName('fan-out');
  const tap = await gateway.installTap(address, { buffer: { maxMessages: 4 * CHUNK } });
  const tapNow = async () => (await gateway.data(TAP, { tap })).tap;
  const problems = [];

  async function attach(transport, role, settings = {}) {
    const name = `${role}-${transport}`;
    await gateway.data(INSTALL, { input: { tap, name, ...settings } });
    const seen = { ids: [], cursor: null };
    const operation = { query: READ, variables: { tap, name, bodies: role.startsWith('stalled') } };
    const stream = subscriber(transport, gateway.url, operation, ({ cursor, gaps, messages }) => {
      problems.push(...gaps);
      seen.ids.push(...messages.map(({ correlationId }) => correlationId));
      seen.cursor = cursor;
      if (role !== 'fast') return;
      gateway.data(CONTRACT.Acknowledge, { input: { tap, name, through: cursor } }).catch((e) => problems.push(e));
    });
    onTestFinished(stream.disconnect);
    stream.failed.catch((error) => problems.push(error));
    await stream.opened;
    const position = async () => (await gateway.data(POSITION, { tap, name })).durableSubscription;
    return { ...stream, seen, position };
  }
  const onBoth = (role, settings?) => Promise.all(['ws', 'sse'].map((transport) => attach(transport, role, settings)));
  const fast = await onBoth('fast');
  // The cap is out of reach, so only the socket can hold the gateway back.
  const stalled = await onBoth('stalled', { maxUnacknowledged: 2 * COUNT });
  const hung = await onBoth('stalled-for-good', { maxUnacknowledged: 2 * COUNT });
  const unmatched = await onBoth('unmatched', { filter: { bodyContains: 'never' } });
  for (const each of [...stalled, ...hung]) each.pause();
  expect(await tapNow()).toMatchObject({ readers: 8 });

  for (let sent = 0; sent < COUNT; sent += CHUNK) {
    const chunk = numbers(sent + 1, sent + CHUNK).map((id) => ({ correlation_id: id, body: BODY }));
    await sendAmqp(broker, address, chunk, { routing: 'multicast' });
    // The producer stays within the tap's buffer.
    await expect.poll(async () => Number((await tapNow()).storage.captured)).toBeGreaterThanOrEqual(sent);
  }

  async function expectEverything({ seen }) {
    await expect.poll(() => problems.length > 0 || seen.ids.length >= COUNT).toBe(true);
    expect(problems).toEqual([]);
    expect(seen.ids).toEqual(numbers(1, COUNT));
  }
  for (const each of fast) await expectEverything(each);
  expect(await gateway.settledGaps(tap)).toEqual([]);
  const head = (await tapNow()).storage.cursor;
  for (const each of [...fast, ...unmatched]) {
    await expect.poll(each.position).toMatchObject({ cursor: head, backlog: '0' });
    await expect.poll(() => each.seen.cursor).toBe(head);
  }
  for (const { seen } of unmatched) expect(seen.ids).toEqual([]);

  for (const each of stalled) {
    const position = await each.position();
    expect(position).toMatchObject({ attached: true, throttled: false, backlog: String(COUNT) });
    expect(position.unacknowledged).toBeGreaterThan(0);
    expect(position.unacknowledged).toBeLessThan(COUNT / 2);
    expect(each.seen.ids).toEqual([]);
  }
  for (const each of stalled) each.resume();
  for (const each of stalled) await expectEverything(each);

  const all = [...fast, ...stalled, ...hung, ...unmatched];
  for (const each of all) each.disconnect();
  await expect.poll(tapNow).toMatchObject({ readers: 0 });
  for (const each of all) await expect.poll(each.position).toMatchObject({ attached: false });
  await gateway.removeTap(tap, { deleteMessages: true });
});
