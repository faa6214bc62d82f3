import { request } from 'undici';
import type { RabbitMqEndpoints } from '../src/sandbox/rabbitmq.ts';
import { cpuSoFar, mapCpu } from './cpu.ts';
import type { BenchGateway } from './gateway.ts';
import type { Lab } from './lab.ts';
import type { Sample } from './scenario.ts';

export const SOURCE = 'source';

/** One management call on a kept-alive connection. */
export async function call(
  { managementUrl, admin }: RabbitMqEndpoints,
  method: 'GET' | 'PUT' | 'POST',
  path: string,
  body: string | null = null,
): Promise<string> {
  const authorization = `Basic ${btoa(`${admin.username}:${admin.password}`)}`;
  const headers = { authorization, 'content-type': 'application/json' };
  const response = await request(`${managementUrl}/api/${path}`, { method, headers, body });
  const text = await response.body.text();
  if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${response.statusCode} ${text}`);
  return text;
}

/** Fills the vhost `SOURCE` with durable classic queues, each bound to one exchange. */
export async function fillSource({ broker, queues }: Lab<RabbitMqEndpoints>): Promise<void> {
  const names = Array.from({ length: queues }, (_, index) => `bench.queue.${index}`);
  const durable = { durable: true, auto_delete: false };
  const definitions = {
    exchanges: [{ name: 'bench', type: 'direct', ...durable, internal: false, arguments: {} }],
    queues: names.map((name) => ({ name, ...durable, arguments: { 'x-queue-type': 'classic' } })),
    bindings: names.map((name) => ({
      source: 'bench',
      destination: name,
      destination_type: 'queue',
      routing_key: name,
      arguments: {},
    })),
  };
  await call(broker, 'PUT', `vhosts/${SOURCE}`, '{}');
  await call(broker, 'POST', `definitions/${SOURCE}`, JSON.stringify(definitions));
}

export function checkExport(text: string, wanted: number): void {
  const { queues, bindings } = JSON.parse(text) as Record<'queues' | 'bindings', unknown[]>;
  if (queues.length === wanted && bindings.length === wanted) return;
  throw new Error(`An export has ${queues.length} queues and ${bindings.length} bindings, not ${wanted} of each.`);
}

/** Gives the backup's id. */
export async function backUpSource(gateway: BenchGateway): Promise<string> {
  const { createBackup } = await gateway.data<{ createBackup: { message?: string; backup?: { id: string } } }>(
    `mutation { createBackup(input: { broker: "main", vhost: "${SOURCE}" }) {
      ... on Failure { message } ... on CreateBackupSuccess { backup { id summary sha256 } } } }`,
  );
  if (!createBackup.backup) throw new Error(createBackup.message);
  return createBackup.backup.id;
}

export async function timed(queues: number, work: () => Promise<void>): Promise<Sample> {
  const cpuAtStart = cpuSoFar();
  const start = performance.now();
  await work();
  const seconds = (performance.now() - start) / 1000;
  const cpuAtEnd = cpuSoFar();
  return { messages: queues, seconds, cpuSeconds: mapCpu((part) => cpuAtEnd[part] - cpuAtStart[part]) };
}
