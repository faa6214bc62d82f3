import { expect, it, onTestFinished } from 'vitest';
import { queueApi } from '../queues/api.ts';
import { brokerEntry, clientOf, configFor, gatewayForTest } from '../support/gateway.ts';
import { rabbitByHand, rabbitEntry } from '../support/rabbitmq.ts';
import { routingOf } from '../support/routing.ts';
import { sharedArtemis, sharedRabbitMq, uniqueName } from '../support/servers.ts';
import { byHand, newQueue, sendNumbers } from '../support/traffic.ts';
import { auditPage, chromiumForFile, MARKUP, pollNow, region, textOf } from './support.ts';

const open = chromiumForFile();

/** Each item is one line: its label, its link and what it says. */
async function overviewFor(gateway, token: string) {
  const page = await open(gateway);
  await page.getByLabel('Access token').fill(token);
  await page.keyboard.press('Enter');
  const list = region(page, 'Needs attention');
  async function read() {
    await pollNow(page);
    return (await list.getByRole('listitem').allInnerTexts()).map((text) => text.replace(/\s+/g, ' '));
  }
  const has = (line: RegExp | string) =>
    expect.poll(read, { interval: 500 }).toContainEqual(expect.stringMatching(line));
  return { page, list, has };
}

it('lists what is missing, repaired, lost, dead, unconsumed and failed on Artemis, and leads to each', async () => {
  const broker = await sharedArtemis('2.57.0');
  const hand = byHand(broker);
  const prefix = uniqueName('shop');
  const [orders, dead, full, tapped] = await Promise.all(
    ['orders', 'dead', 'full', 'tapped'].map((name) => newQueue(broker, `${prefix}.${name}`)),
  );
  // The only source of dead letters stays empty.
  await hand.addSettings(orders, { deadLetterAddress: dead });
  await hand.addSettings(full, { addressFullMessagePolicy: 'FAIL', maxSizeMessages: 1 });
  onTestFinished(async () => void (await Promise.all([orders, full].map(hand.removeSettings))));
  const tokens = [
    { name: 'admin', token: 'admin-secret', role: 'admin' },
    // Other tests have queues on this broker too.
    { name: 'ops', token: 'ops-secret', role: 'operator', addresses: [`${prefix}.#`] },
  ];
  const config = await configFor(broker, { auth: { tokens } });
  const first = await gatewayForTest(config);
  const tap = await clientOf(first.url, 'admin-secret').installTap(tapped, { buffer: { maxMessages: 100 } });
  await first.stop();
  await sendNumbers(broker, tapped, 1, 130);
  const gateway = clientOf((await gatewayForTest(config)).url, 'admin-secret');

  const { page, list, has } = await overviewFor(gateway, 'ops-secret');
  await has(`^1 gap tap ${tap} · 30 messages missing. The last gap ended at .*: overflow`);
  await has(`^no consumer queue ${tapped} on main holds 130 messages`);
  await sendNumbers(broker, dead, 1, 2);
  await has(`^dead letters queue ${dead} on main holds 2 dead letters\\.$`);
  await sendNumbers(broker, dead, 3, 7);
  await page.reload();
  await has(`^growing queue ${dead} on main holds 7 dead letters, 5 more than at`);

  await queueApi(gateway, { broker: 'main' }, 'admin-secret').carryOut('MOVE', dead, { all: true, to: full });
  await has(`^failed move in ${dead} on main ended at`);

  const routing = routingOf(gateway);
  const [reported, repaired] = [uniqueName('reported'), uniqueName('repaired')];
  for (const [name, onDrift] of [
    [reported, 'REPORT'],
    [repaired, 'REPAIR'],
  ]) {
    const input = { name, onDrift, address: orders, forwardingAddress: tapped };
    expect(await routing.installDivert(input)).toHaveProperty('resource');
    onTestFinished(async () => void (await routing.removeDivert({ name })));
    await hand.destroyDivert(name);
  }
  await has(`^missing divert ${reported} on main`);
  await has(`^repaired divert ${repaired} on main Put back at .*: the missing divert`);
  await auditPage(page, 'overview');

  await textOf(region(page, 'main')).toMatch(/^main degraded Artemis/);
  await page.getByRole('link', { name: 'main degraded' }).click();
  await list.waitFor({ state: 'detached' });
  await textOf(page.getByRole('main')).toMatch(/^main degraded Artemis/);
  await textOf(page.getByRole('list', { name: 'Needs attention' })).toContain(`missing divert ${reported}`);
  for (const [link, shown] of [
    [`divert ${reported}`, reported],
    [`tap ${tap}`, '30 messages'],
    [`move in ${dead}`, 'failed'],
    [`queue ${dead}`, dead],
  ]) {
    await page.getByRole('link', { name: 'Tapline', exact: true }).click();
    await list.getByRole('link', { name: link }).click();
    await list.waitFor({ state: 'detached' });
    await textOf(page.getByRole('main')).toContain(shown);
  }

  // No store here is slow enough to use up a request's time, so the answers are made to lack their gaps.
  await page.route('**/graphql', async (route) => {
    const body = (await (await route.fetch()).text()).replace(/("gaps":{"totalCount":1,"nodes":)\[.*?]/, '$1[]');
    await route.fulfill({ contentType: 'application/json', body });
  });
  await page.getByRole('link', { name: 'Tapline', exact: true }).click();
  await has(`^1 gap tap ${tap} · an unknown number of messages may be missing\\.`);
  await page.getByRole('navigation', { name: 'Taps' }).getByRole('link', { name: tap }).click();
  await textOf(region(page, 'Losses')).toContain('1 gap: an unknown number of messages may be missing.');
  await page.unrouteAll({ behavior: 'ignoreErrors' });
});

it("knows RabbitMQ's dead letters by their exchange, and tells a quiet broker from one that cannot be read", async () => {
  const [rabbit, artemis] = await Promise.all([sharedRabbitMq(), sharedArtemis('2.57.0')]);
  const hand = rabbitByHand(rabbit);
  const vhost = await hand.newVhost();
  onTestFinished(() => hand.delete(['vhosts', vhost]));
  const tokens = [
    { name: 'admin', token: 'admin-secret', role: 'admin' },
    { name: 'ops', token: 'ops-secret', role: 'operator', brokers: ['main'], vhosts: [vhost] },
  ];
  const locked = brokerEntry(artemis, {
    name: 'locked',
    username: 'nobody',
    password: 'wrong',
    backups: { every: '6h' },
  });
  const gateway = await gatewayForTest(
    await configFor(artemis, { brokers: [rabbitEntry(rabbit), locked], secretKey: '7'.repeat(64), auth: { tokens } }),
  );

  const ops = await overviewFor(gateway, 'ops-secret');
  await textOf(ops.list).toBe('Needs attention Nothing that your role may see.');
  await hand.put(['exchanges', vhost, 'failures'], { type: 'direct' });
  await hand.put(['queues', vhost, MARKUP], { durable: true });
  await hand.put(['queues', vhost, 'other'], { durable: true });
  const deadLetters = { 'x-dead-letter-exchange': 'failures', 'x-dead-letter-routing-key': 'failed' };
  await hand.put(['queues', vhost, 'work'], { durable: true, arguments: deadLetters });
  for (const [queue, routing_key] of [
    [MARKUP, 'failed'],
    ['other', 'other'],
  ]) {
    await hand.post(['bindings', vhost, 'e', 'failures', 'q', queue], { routing_key });
    const message = { properties: {}, routing_key, payload: '1', payload_encoding: 'string' };
    await hand.post(['exchanges', vhost, 'failures', 'publish'], message);
  }
  await ops.has(`^dead letters queue ${MARKUP.replace(/[()]/g, '\\$&')} on main holds 1 dead letter\\.`);
  await ops.has('^no consumer queue other on main holds 1 message');
  await textOf(ops.list).not.toContain('Nothing');

  const admin = await overviewFor(gateway, 'admin-secret');
  await admin.has(/^unauthorized broker locked/);
  await admin.has(/^unknown Queues with messages on locked: /);
  await admin.has(/^stale backups of locked There is no good one/);
});
