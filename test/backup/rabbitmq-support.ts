import { connect } from 'amqplib';
import { expect, onTestFinished } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import type { RabbitMqEndpoints } from '../../src/sandbox/rabbitmq.ts';
import { rabbitBroker } from '../../src/vendors/rabbitmq/broker.ts';
import type { TestGateway } from '../support/gateway.ts';
import { rabbitEntry } from '../support/rabbitmq.ts';

export const SECRET_KEY = 'ab'.repeat(32);

const OBJECT = 'section name detail';
const PLAN = `query ($input: RestorePlanInput!) { restorePlan(input: $input) {
  digest hazards { code severity message } objects(first: 10000) { nodes { action ${OBJECT} } } } }`;
const START = `mutation ($input: RestoreBackupInput!) { restoreBackup(input: $input) {
  ... on Failure { code message } ... on RestoreBackupSuccess { restore { id } } } }`;
const RESTORE = `query ($id: ID!) { restore(id: $id) { state detail report(first: 10000) { nodes { outcome ${OBJECT} } } } }`;
const BACK_UP = `mutation ($input: CreateBackupInput!) { createBackup(input: $input) { ... on Failure { code message }
  ... on CreateBackupSuccess { backup { id summary omitted containsCredentials sections { name names } } } } }`;

/** Names by action or outcome, without the unchanged. */
function grouped(objects, by: string) {
  const groups = {};
  for (const object of objects)
    if (object[by] !== 'UNCHANGED') groups[object[by]] = [...(groups[object[by]] ?? []), object.name];
  return groups;
}

export function restoresOf(gateway: TestGateway) {
  async function plan(input) {
    const { digest, hazards, objects } = (await gateway.data(PLAN, { input: { broker: 'main', ...input } }))
      .restorePlan;
    const codes = hazards.map(({ severity, code }) => `${severity} ${code}`).sort();
    return { digest, hazards, codes, objects: objects.nodes, actions: grouped(objects.nodes, 'action') };
  }

  async function start({ acceptHazards = [], ...input }) {
    const { digest } = await plan(input);
    return (await gateway.data(START, { input: { broker: 'main', ...input, digest, acceptHazards } })).restoreBackup;
  }

  return {
    plan,
    start,

    async backUp(input = {}) {
      const { createBackup } = await gateway.data(BACK_UP, { input: { broker: 'main', ...input } });
      expect(createBackup, createBackup.message).toHaveProperty('backup');
      return createBackup.backup;
    },

    async upload(file): Promise<string> {
      const body = typeof file === 'string' || Buffer.isBuffer(file) ? file : JSON.stringify(file);
      const headers = { 'content-type': 'application/json' };
      const answer = await (await fetch(new URL('/backups', gateway.url), { method: 'POST', headers, body })).json();
      expect(answer, JSON.stringify(answer)).toHaveProperty('id');
      return answer.id;
    },

    /** Plans, starts, and waits for the end. */
    async restore(input) {
      const started = await start(input);
      expect(started, started.message).toHaveProperty('restore');
      const read = async () => (await gateway.data(RESTORE, started.restore)).restore;
      await expect.poll(async () => (await read()).state, { timeout: 80_000 }).not.toBe('RUNNING');
      const { state, detail, report } = await read();
      return { state, detail, objects: report?.nodes, outcomes: grouped(report?.nodes ?? [], 'outcome') };
    },
  };
}

/** An application's channel, closed when the test ends. */
export async function channelTo({ amqpUrl, admin }: RabbitMqEndpoints, vhost: string, user = admin) {
  const { hostname, port } = new URL(amqpUrl);
  const connection = await connect({ hostname, port: Number(port), vhost: encodeURIComponent(vhost), ...user });
  connection.on('error', () => {});
  onTestFinished(() => connection.close().catch(() => {}));
  return connection.createConfirmChannel();
}

/** Without the gateway, so that a test can change the broker between the plan and its writes. */
export async function prepareDirectly(endpoints: RabbitMqEndpoints, file, options) {
  const broker = rabbitBroker(parseConfig({ brokers: [rabbitEntry(endpoints)] }).brokers[0], {});
  onTestFinished(broker.close);
  const text = JSON.stringify(file);
  const { apply } = await broker.definitions.prepare(['one'], {
    bytes: Buffer.from(text),
    text,
    force: false,
    owned: [],
    ...options,
  });
  return () => apply({ write: (_node, _what, work) => work(), progress() {}, signal: new AbortController().signal });
}
