import { expect, onTestFinished, test } from 'vitest';
import { configFor, startTestGateway } from '../support/gateway.ts';
import { routingOf } from '../support/routing.ts';
import { ARTEMIS_VERSIONS, sharedArtemis, uniqueName } from '../support/servers.ts';
import { newQueue } from '../support/traffic.ts';

const INSTALL = `mutation ($input: InstallDivertInput!) {
  installDivert(input: $input) {
    ... on InstallDivertSuccess {
      divert { retroactive nodes differingNodes unreadNodes perNode { node address retroactive } }
    }
  }
}`;

test('the divert that an install returns has the fields of a listed one', async () => {
  const broker = await sharedArtemis(ARTEMIS_VERSIONS[0]);
  const gateway = await startTestGateway(await configFor(broker));
  const [name, address, forwardingAddress] = [uniqueName('divert'), await newQueue(broker), await newQueue(broker)];
  onTestFinished(async () => {
    await routingOf(gateway).removeDivert({ name });
    await gateway.stop();
  });
  const input = { broker: 'main', name, address, forwardingAddress };
  expect((await gateway.data(INSTALL, { input })).installDivert.divert).toEqual({
    retroactive: false,
    nodes: ['primary'],
    differingNodes: [],
    unreadNodes: [],
    perNode: [{ node: 'primary', address, retroactive: false }],
  });
});
