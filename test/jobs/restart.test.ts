import { expect, test } from 'vitest';
import { operations } from '../operate/support.ts';
import { readQueue } from '../support/clients/management.ts';
import { ENGINES, freshStoreSettings } from '../support/engines.ts';
import { configFor, gatewayForTest } from '../support/gateway.ts';
import { sharedArtemis } from '../support/servers.ts';
import { numbers } from '../support/traffic.ts';
import { captured, underWay } from './support.ts';

test.each(ENGINES)('on the %s engine, a replay goes on after a restart, with its range and filter', async (engine) => {
  const broker = await sharedArtemis('2.57.0');
  const config = await configFor(broker, { store: await freshStoreSettings(engine) });
  const before = await gatewayForTest(config);
  const { input, target, capture, arrived } = await captured(broker, before, 20);
  const started = await underWay(before, { ...input, filter: { bodyContains: '1' }, perSecond: 3 });
  await capture(21, 31);
  await before.stop();
  expect(await readQueue(broker, target, target, 'MessageCount')).toBeLessThan(11);

  const after = await gatewayForTest(config);
  expect(await operations(after).ended(started)).toMatchObject({ state: 'SUCCEEDED', sent: 11, possibleDuplicates: 0 });
  expect(await arrived(after)).toEqual(['1', ...numbers(10, 19)]);
});
