import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import { expect, onTestFinished } from 'vitest';
import { createLogger } from '../../src/cli/logging.ts';
import { parseConfig } from '../../src/config/load.ts';
import { startGateway } from '../../src/gateway.ts';
import { clientOf } from '../support/gateway.ts';
import { request } from '../support/graphql.ts';
import { rabbitByHand, rabbitConfigFor } from '../support/rabbitmq.ts';

export const SECRET_KEY = 'ab'.repeat(32);
export const PASSWORD = 'hunter2-in-a-uri';

const FAILURE = '... on Failure { code message field hazards { code } }';
const BACKUP = 'id source kind broker vhost isVhost summary sha256 size keyId createdBy containsCredentials omitted';
export const RESTORE = `id state summary detail vhost mode startedBy finishedAt progress { phase done total }
  safetyBackup { ${BACKUP} } counts { outcome count } report { nodes { section name outcome } }`;
const PLAN = 'digest mode vhost summary hazards { code severity } objects { nodes { section name action detail } }';

/** A vhost's definitions as somebody might write them. */
export const fileOf = (...names: string[]) =>
  JSON.stringify({ queues: names.map((name) => ({ name, durable: true, auto_delete: false, arguments: {} })) });

export function capturedLog() {
  const lines: string[] = [];
  const logger = createLogger('debug', { write: (line) => void lines.push(line) });
  const logged = (msg: string) => lines.map((line) => JSON.parse(line)).filter((line) => line.msg === msg);
  return { logger, lines, logged };
}

export async function vhostWith(broker, ...queues: string[]): Promise<string> {
  const hand = rabbitByHand(broker);
  const vhost = await hand.newVhost();
  onTestFinished(async () => void (await hand.raw('DELETE', ['vhosts', vhost])));
  for (const name of queues) await hand.put(['queues', vhost, name], { durable: true });
  return vhost;
}

/** The operations on backups, against the broker `main`. */
export function backupClient(url: string, token?: string) {
  const { data } = clientOf(url, token);
  const http = (path: string, init: RequestInit = {}) =>
    fetch(new URL(path, url), {
      ...init,
      headers: { ...(token && { authorization: `Bearer ${token}` }), ...init.headers },
    });
  const mutate = async (field: string, type: string, success: string, input: object) => {
    const query = `mutation ($input: ${type}Input!) { ${field}(input: $input) { ${FAILURE} ... on ${type}Success { ${success} } } }`;
    return (await data(query, { input }))[field];
  };
  const tryPlan = (input) =>
    request(
      url,
      `query ($input: RestorePlanInput!) { restorePlan(input: $input) { ${PLAN} } }`,
      { input: { broker: 'main', ...input } },
      token,
    );
  const client = {
    url,
    data,
    http,
    tryPlan,
    async plan(input) {
      const result = await tryPlan(input);
      expect(result.errors).toBeUndefined();
      return result.data.restorePlan;
    },
    create: (input) => mutate('createBackup', 'CreateBackup', `backup { ${BACKUP} }`, { broker: 'main', ...input }),
    remove: (id: string) => mutate('removeBackup', 'RemoveBackup', 'id: backupId', { id }),
    start: (input) => mutate('restoreBackup', 'RestoreBackup', `restore { ${RESTORE} }`, { broker: 'main', ...input }),
    restore: async (id: string) => (await data(`query ($id: ID!) { restore(id: $id) { ${RESTORE} } }`, { id })).restore,
    async ended(id: string) {
      await expect.poll(async () => (await client.restore(id)).state).not.toBe('RUNNING');
      return client.restore(id);
    },
    async upload(body, init = {}) {
      const response = await http('/backups', { method: 'POST', body, ...init });
      const answer = await response.json();
      return { status: response.status, ...answer, error: answer.errors?.[0] };
    },
    download: async (id: string) => Buffer.from(await (await http(`/backups/${id}`)).arrayBuffer()),
  };
  return client;
}

/** A gateway whose log the test can read. */
export async function startLoggedGateway(config, token?: string) {
  const log = capturedLog();
  const { url, stop, reload } = await startGateway(parseConfig(config), log.logger);
  return { ...backupClient(url, token), ...log, stop, reload };
}

export type LoggedGateway = Awaited<ReturnType<typeof startLoggedGateway>>;

export async function startPlanned(client, input) {
  const { digest, hazards } = await client.plan(input);
  const started = await client.start({ ...input, digest, acceptHazards: hazards.map(({ code }) => code) });
  expect(started).toMatchObject({ restore: { state: 'RUNNING', report: null } });
  return started.restore.id;
}

/** A configuration that reaches the broker through a proxy, which holds every write back until it is released. */
export async function withHeldWrites(broker) {
  const held = [];
  let isHolding = true;
  const proxy = createServer((incoming, outgoing) => {
    const { method, headers, url } = incoming;
    const forward = () => {
      const upstream = httpRequest(broker.managementUrl + url, { method, headers }, (reply) =>
        reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
      );
      incoming.pipe(upstream.on('error', () => outgoing.destroy()));
    };
    if (method !== 'GET' && isHolding) held.push(forward);
    else forward();
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close().closeAllConnections());
  const managementUrl = `http://127.0.0.1:${proxy.address().port}`;
  return {
    config: await rabbitConfigFor({ ...broker, managementUrl }, { secretKey: SECRET_KEY }),
    reached: () => expect.poll(() => held.length).toBeGreaterThan(0),
    release() {
      isHolding = false;
      for (const forward of held.splice(0)) forward();
    },
    drop() {
      held.length = 0;
      isHolding = false;
    },
  };
}
