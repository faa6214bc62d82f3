import { randomBytes } from 'node:crypto';
import { inject } from 'vitest';
import type { ArtemisEndpoints, ArtemisVersion } from '../../src/sandbox/artemis.ts';
import type { RabbitMqEndpoints } from '../../src/sandbox/rabbitmq.ts';

export type { ArtemisEndpoints, ArtemisVersion } from '../../src/sandbox/artemis.ts';

/** Those of the running suite: 2.57 in `npm test`, 2.40 in `test:versions`, and both in the others. */
export const ARTEMIS_VERSIONS: ArtemisVersion[] = inject('artemisVersions');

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

/** 2.40 and 2.57, for a test that needs two brokers. */
export function bothSharedArtemis(): Promise<ArtemisEndpoints[]> {
  return Promise.all([sharedArtemis('2.40.0'), sharedArtemis('2.57.0')]);
}

export function uniqueName(prefix: string): string {
  return `${prefix}-${randomBytes(4).toString('hex')}`;
}

async function ask<T>(path: string): Promise<T> {
  const url = inject('sharedServersUrl');
  if (!url) throw new Error(`A unit test may not use a server. Take ".unit" out of the file's name.`);
  const response = await fetch(`${url}/${path}`, { method: 'POST' });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as T;
}
