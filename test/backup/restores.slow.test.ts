import { expect, onTestFinished, test } from 'vitest';
import { spawnGateway } from '../support/gateway.ts';
import { sharedRabbitMq } from '../support/servers.ts';
import {
  backupClient,
  fileOf,
  startLoggedGateway,
  startPlanned,
  vhostWith,
  withHeldWrites,
} from './backups-support.ts';

test.each(['SIGKILL', 'SIGTERM'])('after %s a restore is interrupted, and its broker is free', async (signal) => {
  const broker = await sharedRabbitMq();
  const { config, reached, drop } = await withHeldWrites(broker);
  const spawned = await spawnGateway({ ...config, leaseTime: '2s' });
  const first = backupClient(spawned.url);
  const input = { backup: (await first.upload(fileOf('q'))).id, vhost: await vhostWith(broker) };
  const id = await startPlanned(first, input);
  await reached();
  expect(await spawned.signal(signal)).toBe(signal === 'SIGTERM' ? 0 : null);
  drop();

  const second = await startLoggedGateway({ ...config, leaseTime: '2s' });
  onTestFinished(second.stop);
  expect(await second.ended(id)).toMatchObject({
    ...{ state: 'INTERRUPTED', report: null, safetyBackup: { source: 'SAFETY' } },
    progress: { phase: expect.stringMatching(/^(?!taking a safety backup)/) },
    detail: expect.stringContaining('may hold a part of the backup'),
  });
  expect(await second.ended(await startPlanned(second, input))).toMatchObject({ state: 'SUCCEEDED' });
});
