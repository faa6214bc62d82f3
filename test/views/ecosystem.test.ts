import { spawnSync } from 'node:child_process';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { composeServices } from '@apollo/composition';
import { parse } from 'graphql';
import { expect, test } from 'vitest';
import { temporaryDirectory } from '../support/directories.ts';
import { fileWith, ORDER_SDL } from './support.ts';

const ROOT = join(import.meta.dirname, '../..');
const OPERATORS = await readFile(join(ROOT, 'schema/schema.graphql'), 'utf8');

async function printed(where, ...flags) {
  const file = join(dirname(await fileWith(ORDER_SDL)), 'tapline.yaml');
  const view = `views:\n  - name: orders\n    tap: orders\n    schema: order.graphql\n    type: Order\n    where: ${where}\n`;
  await writeFile(file, `${view}secretKey: \${NOT_SET}\n`);
  return spawnSync(process.execPath, [join(ROOT, 'dist/cli/main.js'), 'schema', '--config', file, ...flags], {
    encoding: 'utf8',
  });
}

async function relayArtifacts(schema, ...documents) {
  const directory = await temporaryDirectory();
  await mkdir(join(directory, 'src'));
  await writeFile(join(directory, 'schema.graphql'), schema);
  await writeFile(join(directory, 'src/List.js'), documents.map((each) => `graphql\`${each}\`;`).join('\n'));
  await writeFile(
    join(directory, 'relay.config.json'),
    JSON.stringify({ src: 'src', schema: 'schema.graphql', language: 'javascript' }),
  );
  const { status, stdout, stderr } = spawnSync(createRequire(import.meta.url)('relay-compiler'), ['--noWatchman'], {
    cwd: directory,
    encoding: 'utf8',
  });
  expect(status, stdout + stderr).toBe(0);
  return readdir(join(directory, 'src/__generated__'));
}

const PAGING = '@argumentDefinitions(first: { type: "Int" }, after: { type: "String" })';

test('`tapline schema` needs no broker or secret, and its SDL serves Relay and composes', async () => {
  const { stdout } = await printed('body.customer.id == claims.account');
  const artifacts = await relayArtifacts(
    stdout,
    'fragment List_order on TaplineOrdersMessage @refetchable(queryName: "OrderRefetch") { payload { orderId total } }',
    `fragment List_orders on Query @refetchable(queryName: "MoreOrders") ${PAGING} {
      orders(first: $first, after: $after) @connection(key: "List_orders") { edges { node { ...List_order } } } }`,
  );
  expect(artifacts).toEqual(expect.arrayContaining(['MoreOrders.graphql.js', 'OrderRefetch.graphql.js']));
  expect(composeServices([{ name: 'views', typeDefs: parse(stdout) }]).errors).toBeUndefined();
  expect([stdout, (await printed('"true"', '--subgraph')).stdout].map((sdl) => sdl.includes('): Node'))).toEqual([
    true,
    false,
  ]);
});

test("`tapline schema` names the line of a view's bad expression", async () => {
  expect(await printed('body.id = 1')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/tapline.yaml:6: views\[0\].where: .*character 9/),
  });
});

test("the operators' SDL serves Relay, and composes", async () => {
  const fragment = `fragment List_tap on Tap @refetchable(queryName: "MoreMessages") ${PAGING} {
    messages(first: $first, after: $after) @connection(key: "List_messages") { edges { node { messageId } } } }`;
  expect(await relayArtifacts(OPERATORS, fragment)).toContain('MoreMessages.graphql.js');
  expect(composeServices([{ name: 'operators', typeDefs: parse(OPERATORS) }]).errors).toBeUndefined();
});
