import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it } from 'vitest';
import type { RabbitMqEndpoints } from '../../src/sandbox/rabbitmq.ts';
import { SECRET_KEY } from '../backup/rabbitmq-support.ts';
import { productionOn } from '../rabbitmq/tap-support.ts';
import { brokerEntry, clientOf, configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { rabbitEntry } from '../support/rabbitmq.ts';
import { sharedArtemis, sharedRabbitMq } from '../support/servers.ts';
import { auditPage, button, chromiumForFile, MARKUP, region, routeTo, textOf } from './support.ts';

const tokens = ['admin', 'operator'].map((role) => ({ name: role, token: `${role}-secret`, role }));
const ARTEMIS_FILE = {
  format: 'tapline-artemis-backup',
  version: 1,
  brokerVersion: '2.57.0',
  addresses: [{ name: MARKUP, routingTypes: ['ANYCAST'], settings: 0, grants: 0 }],
  effectiveSettings: [{}],
  effectiveGrants: [[]],
};

const open = chromiumForFile();
let rabbit: RabbitMqEndpoints;
let gateway: TestGateway;
beforeAll(async () => {
  const artemis = await sharedArtemis('2.57.0');
  rabbit = await sharedRabbitMq();
  // Its schedule fails, since the broker does not know the user.
  const locked = brokerEntry(artemis, { name: 'locked', username: 'nobody', backups: { every: '6h' } });
  const settings = { brokers: [rabbitEntry(rabbit), locked], auth: { tokens }, secretKey: SECRET_KEY };
  gateway = await startTestGateway(await configFor(artemis, { ...settings, reconcileInterval: '1m' }));
});
afterAll(() => gateway?.stop());

async function openAs(role: string, path: string) {
  const page = await open(gateway, path);
  await page.getByLabel('Access token').fill(`${role}-secret`);
  await button(page, 'Sign in').click();
  return page;
}

async function downloaded(page: Page, label: string) {
  const [file] = await Promise.all([page.waitForEvent('download'), button(page, label).click()]);
  return readFile(await file.path());
}

async function upload(page: Page, buffer: Buffer) {
  await page.getByLabel("A backup's file").setInputFiles({ name: 'backup.json', mimeType: 'application/json', buffer });
  await button(page, 'Upload').click();
}

it('takes, downloads, compares, restores, uploads and removes backups', async () => {
  const { vhost, hand, publish } = await productionOn(rabbit);
  const queue = `${MARKUP} é😀`;
  const limit = (most: number) =>
    hand.put(['policies', vhost, 'limit'], { pattern: '^x', definition: { 'max-length': most } });
  const page = await openAs('admin', routeTo('backups', {}));
  const [dialog, heading] = [page.getByRole('dialog'), page.getByRole('heading', { level: 1 })];
  const urls: string[] = [];
  page.on('request', (request) => urls.push(request.url()));
  await textOf(region(page, 'Schedules')).toMatch(/locked none stale Every 6 h, next at .* failed at /);

  await button(page, 'Take a backup').click();
  await dialog.getByLabel('Vhost').fill(vhost);
  await button(dialog, 'Take').click();
  await dialog.getByLabel('Accept EMPTY_BACKUP').check();
  await auditPage(page, 'backup-take');
  await Promise.all([hand.put(['queues', vhost, queue], { durable: true }), limit(5)]);
  await button(dialog, 'Take').click();
  await textOf(heading).toBe(`Backup of main, vhost ${vhost}`);
  const bytes = await downloaded(page, 'Download');
  await textOf(region(page, 'Backup')).toContain(createHash('sha256').update(bytes).digest('hex'));

  await hand.delete(['queues', vhost, queue]);
  await Promise.all([hand.put(['queues', vhost, 'extra'], { durable: true }), limit(9)]);
  await page.getByRole('combobox', { name: 'Compare with' }).selectOption('main, as it is now');
  await page.reload();
  const differences = region(page, 'Comparison');
  await textOf(differences).toContain('definition.max-length: 5 in this backup, 9 on the broker');
  await textOf(differences).toContain(`only in this backup queues ${queue}`);
  await textOf(differences).toContain('only on the broker queues extra');
  await auditPage(page, 'backup');

  await publish('', 'extra', ['1']);
  await button(page, 'Restore backup').click();
  await dialog.getByLabel('Also delete what the backup lacks').check();
  await button(dialog, 'Run preflight').click();
  await textOf(dialog).toContain('blocking Pruning would delete queues that have messages');
  expect(await button(dialog, 'Restore').isDisabled()).toBe(true);
  await dialog.getByLabel('Even queues that have messages').check();
  await button(dialog, 'Run preflight').click();
  await textOf(dialog).toMatch(/notice Forced pruning .* 1 to delete/);
  await auditPage(page, 'restore-plan');
  await hand.put(['queues', vhost, 'late'], { durable: true });
  const held = [];
  await page.route('**/graphql', (route) =>
    route.request().postData().includes('query PlanRestore') ? held.push(route) : route.continue(),
  );
  await button(dialog, 'Restore').click();
  await textOf(dialog).toContain('The broker has changed since that plan, so nothing was done. Loading…');
  expect(await button(dialog, 'Restore').isDisabled()).toBe(true);
  await expect.poll(() => held).toHaveLength(1);
  await held[0].continue();
  await page.unroute('**/graphql');
  await textOf(dialog).toContain('The plan has changed since you read it.');
  expect(await button(dialog, 'Restore').isDisabled()).toBe(true);
  await button(dialog, 'Show the new plan').click();
  await textOf(dialog).toContain('2 to delete');
  expect(await hand.get(['queues', vhost, 'extra'])).not.toBeNull();
  await button(dialog, 'Restore').click();
  await textOf(page.getByRole('main').getByRole('status')).toBe('succeeded');
  await page.reload();
  await textOf(region(page, 'Report')).toContain(`restored queues ${queue}`);
  expect((await hand.get(['queues', vhost])).map(({ name }) => name)).toEqual([queue]);
  await auditPage(page, 'restore');

  await region(page, 'Restore').getByRole('link').last().click();
  await page.getByRole('combobox', { name: 'Compare with' }).selectOption({ index: 2 });
  await textOf(differences).toContain('definition.max-length: 9 in this backup, 5 in the other');
  await button(page, 'Remove backup').click();
  await textOf(dialog).toContain('It is what undoes a restore.');
  await auditPage(page, 'backup-remove');
  await button(dialog, 'Remove').click();

  await button(page, 'Upload a file').click();
  await upload(page, Buffer.from('{}'));
  await textOf(dialog.getByRole('alert')).toContain('neither RabbitMQ definitions nor');
  await auditPage(page, 'backup-upload');
  // Reading it as text would drop the byte order mark.
  const file = Buffer.from(`\uFEFF${JSON.stringify(ARTEMIS_FILE)}\r\n`);
  await upload(page, file);
  await textOf(heading).toBe('Backup of an uploaded file');
  expect(await downloaded(page, 'Download')).toEqual(file);
  expect(String(await downloaded(page, 'Download as broker.xml'))).toContain('<address name="&lt;img');
  await page.getByRole('link', { name: 'All backups' }).click();
  await textOf(region(page, 'Stored backups').locator('.badge')).toBe('uploaded taken');
  await textOf(region(page, 'Restores')).toContain('succeeded');
  await auditPage(page, 'backups');
  expect(urls.join()).not.toContain('secret');
});

it('filters and pages the audit trail in the address, for admins alone', async () => {
  const removals = Array.from(
    { length: 52 },
    (_, index) => `m${index}: removeTap(input: { name: "${MARKUP} ${index}" }) { __typename }`,
  );
  const operator = clientOf(gateway.url, 'operator-secret');
  while (removals.length > 0) await operator.data(`mutation { ${removals.splice(0, 10).join(' ')} }`);
  const page = await openAs('admin', routeTo('audit', {}));
  const events = region(page, 'Events');
  await page.getByLabel('Whole name of an actor').fill('token:operator ');
  await page.getByRole('combobox', { name: 'Outcome' }).selectOption('failed');
  await page.getByLabel('From').pressSequentially('01012020');
  await textOf(page.getByRole('search')).toContain('Ignored until the date and the time are complete.');
  await page.getByLabel('From').fill('2020-01-01T10:00');
  await textOf(page.getByRole('search')).not.toContain('Ignored');
  await textOf(events).toMatch(/^52 events.* 50 of 52/);
  await events.getByRole('link', { name: 'Next page' }).click();
  await page.reload();
  await textOf(events.locator('code')).toMatch(/^removeTap \S+<img.* 1".*\} removeTap .* 0".*\}$/);
  expect(await page.getByLabel('From').inputValue()).toBe('2020-01-01T10:00');
  await auditPage(page, 'audit');
  await page.getByRole('combobox', { name: 'Action' }).selectOption('broker write');
  await textOf(events).toContain('No event matches.');
  await page.goBack();
  await textOf(events).toContain('2 of 52');

  const lesser = await openAs('operator', new URL(page.url()).hash);
  await textOf(lesser.getByRole('main')).toContain('needs the role admin');
});
