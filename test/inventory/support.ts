import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { text } from 'node:stream/consumers';
import { exec } from '../support/clients/management.ts';
import { request } from '../support/graphql.ts';

export const S = 'java.lang.String';

/** Selects from the broker `main`, and gives the errors with it. */
export async function ask(gateway, selection: string, token?: string) {
  const query = `{ broker(name: "main") { ... on ArtemisBroker { ${selection} } } }`;
  const { data, errors } = await request(gateway.url, query, {}, token);
  return { ...data?.broker, errors };
}

export async function see(gateway, selection: string) {
  const { errors, ...broker } = await ask(gateway, selection);
  if (errors) throw new Error(JSON.stringify(errors));
  return broker;
}

export const namesIn = ({ nodes }) => nodes.map(({ name }) => name);
export const codesIn = ({ errors }) => errors?.map(({ extensions }) => extensions.code);

export function createQueue(broker, name: string, address = name, fields = {}) {
  const queue = { name, address, 'routing-type': 'ANYCAST', 'auto-create-address': true, ...fields };
  return exec(broker, `createQueue(${S})`, JSON.stringify(queue));
}

/** Stands before a broker's Jolokia and keeps each bulk. It signs in as that broker's gateway user, and drops the bulks for which `drops` holds. */
export async function countingProxy(broker) {
  const target = new URL(broker.managementUrl);
  const proxy = { bulks: [], drops: (_bulk) => false, rewrite: (body: string) => body };
  const server = createServer(async (req, res) => {
    const body = proxy.rewrite(await text(req));
    const bulk = JSON.parse(body);
    proxy.bulks.push(bulk);
    if (proxy.drops(bulk)) return res.destroy();
    const { username, password } = broker.users.gateway;
    const headers = {
      ...req.headers,
      authorization: `Basic ${btoa(`${username}:${password}`)}`,
      'content-length': Buffer.byteLength(body),
    };
    const options = { host: target.hostname, port: target.port, path: req.url, method: 'POST', headers };
    forward(options, (reply) => reply.pipe(res.writeHead(reply.statusCode, reply.headers)))
      .on('error', () => res.destroy())
      .end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(proxy, {
    managementUrl: `http://127.0.0.1:${server.address().port}${target.pathname}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  });
}

export type CountingProxy = Awaited<ReturnType<typeof countingProxy>>;
