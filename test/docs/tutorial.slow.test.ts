import { expect, test } from 'vitest';
import { clientOf } from '../support/gateway.ts';
import { runnablePage, TUTORIAL } from './blocks.ts';
import { createProject, startDemo } from './project.ts';

const page = runnablePage(TUTORIAL);
const STEPS = {
  demo: page.block('tapline demo'),
  install: page.block('mutation {\n  installTap'),
  tail: page.block('tapline tail'),
  search: page.block('query'),
  client: page.block('node'),
  remove: page.block('mutation {\n  removeTap'),
};
const ORDER = /^ORD-\d+ (DE|FR|NL)$/;

test('the tutorial has no code that this file leaves out', () => {
  // test/package installs the tarball, and the project links the packages that the page names.
  const installs = [page.block('npm pack'), page.block('npm install')];
  const used = [...Object.values(STEPS), ...page.files.map(({ code }) => code), ...installs];
  expect(page.codes.toSorted()).toEqual(used.sort());
});

test('the tutorial leads from the demo to a client that resumes, and sees a gap', { timeout: 300_000 }, async () => {
  const project = await createProject(page);
  const { demo, url } = await startDemo(project, STEPS.demo.trim());
  const { data } = clientOf(url);
  await project.writeFiles((code) => code.replace('127.0.0.1:4000', new URL(url).host));

  const ready = { installTap: { tap: { status: { state: 'READY' } } } };
  expect(await data(STEPS.install)).toEqual(ready);

  const tail = await project.start(STEPS.tail, { TAPLINE_URL: url }).ended;
  expect(tail.status).toBe(0);
  expect(tail.stdout.match(/header region: "EU"/g)).toHaveLength(3);
  const countries = async () => (await data(STEPS.search)).tap.messages.nodes.map(({ body }) => body.json.country);
  await expect.poll(async () => new Set(await countries())).toEqual(new Set(['DE']));

  const first = project.start(`exec ${STEPS.client}`);
  await expect.poll(() => first.lines().length).toBeGreaterThan(3);
  const backlog = '{ durableSubscription(tap: "eu-orders", name: "tutorial") { backlog } }';
  await expect.poll(() => data(backlog)).toEqual({ durableSubscription: { backlog: '0' } });
  await first.interrupt();
  const second = project.start(STEPS.client);
  await expect.poll(() => second.lines().length).toBeGreaterThan(0);
  expect(second.lines()).not.toContain(first.lines()[0]);

  expect(await data(STEPS.remove)).toEqual({ removeTap: { tap: { status: { state: 'STOPPED' } } } });
  expect(await second.ended).toMatchObject({ status: 0, stderr: '' });
  const { tap } = await data('{ tap(name: "eu-orders") { messages(first: 1000) { nodes { body { json } } } } }');
  expect([...new Set([...first.lines(), ...second.lines()])]).toEqual(
    tap.messages.nodes.map(({ body }) => `${body.json.orderId} ${body.json.country}`),
  );

  expect(await data(STEPS.install)).toEqual(ready);
  const third = project.start(STEPS.client);
  await expect.poll(() => third.lines().slice(0, 2)).toEqual(['gap: TAP_ABSENT null', expect.stringMatching(ORDER)]);

  expect(await demo.interrupt()).toMatchObject({ status: 0 });
});
