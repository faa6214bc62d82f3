import { randomBytes } from 'node:crypto';
import { inject } from 'vitest';
import type { ArtemisEndpoints, ArtemisVersion } from '../../src/sandbox/artemis.ts';
import type { RabbitMqEndpoints } from '../../src/sandbox/rabbitmq.ts';

export { ARTEMIS_VERSIONS, type ArtemisEndpoints, type ArtemisVersion } from '../../src/sandbox/artemis.ts';

/** The run's one broker of this version. Other files use it at the same time: keep to names from `uniqueName`. */
export function sharedArtemis(version: ArtemisVersion): Promise<ArtemisEndpoints> {
  return ask(`artemis/${version}`);
}

/** The run's one RabbitMQ. Other files use it at the same time: keep to a vhost of your own. */
export function sharedRabbitMq(): Promise<RabbitMqEndpoints> {
  return ask('rabbitmq');
}

/** The URL of a new, empty database on the run's one PostgreSQL. */
export function freshDatabase(): Promise<string> {
  return ask('database');
}

export function uniqueName(prefix: string): string {
  return `${prefix}-${randomBytes(4).toString('hex')}`;
}

async function ask<T>(path: string): Promise<T> {
  const response = await fetch(`${inject('sharedServersUrl')}/${path}`, { method: 'POST' });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as T;
}
