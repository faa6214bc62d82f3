import { createServer } from 'node:http';
import { createGateway } from 'tapline';

const gateway = await createGateway({
  brokers: [],
  views: [{ name: 'orders', tap: 'orders', schema: 'order.graphql' }],
  log: { level: 'error' },
});
const server = createServer(gateway.handler).on('upgrade', gateway.upgrade);

// @ts-expect-error: the types know the keys
void (() => createGateway({ brokers: [], view: [] }));

server.listen(0, '127.0.0.1', async () => {
  const { port } = server.address() as { port: number };
  const answer = await fetch(`http://127.0.0.1:${port}/views/graphql?query={__type(name:"Order"){name}}`);
  console.log(await answer.text(), process.env.NODE_ENV);
  await gateway.stop();
  server.close().closeAllConnections();
});
