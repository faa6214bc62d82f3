import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startToy, type Toy } from './toy.ts';

const FILE = 'query ($xml: String!) { compareBrokerXml(xml: $xml) }';
const large = { xml: 'x'.repeat(100_000) };

let toy: Toy;
beforeAll(async () => {
  toy = await startToy({
    limits: { maxRequestBytes: '1KiB' },
    auth: { tokens: [{ name: 'a', token: 'a', role: 'admin' }] },
  });
});
afterAll(() => toy.close());

function open(headers = {}) {
  const all = { authorization: 'Bearer a', 'content-type': 'application/json', ...headers };
  const outgoing = request(toy.url, { method: 'POST', headers: all, agent: false }).on('error', () => undefined);
  const answer = new Promise((resolve) =>
    outgoing.on('response', async (response) => resolve({ status: response.statusCode, ...(await json(response)) })),
  );
  return { outgoing, answer };
}

/** In chunks, so that no length is declared. */
function post(query, variables = {}) {
  const { outgoing, answer } = open();
  outgoing.write(JSON.stringify({ variables, query }));
  outgoing.end();
  return answer;
}

it('takes a body past the limit if it carries a file', async () => {
  expect(await post(FILE, large)).toEqual({ status: 200, data: { compareBrokerXml: 100_000 } });
});

it.each([
  ['beside another field', 'query ($xml: String!) { compareBrokerXml(xml: $xml) echo(text: $xml) }'],
  ['under its name', 'query ($xml: String!) { compareBrokerXml: echo(text: $xml) }'],
  ['beside a fragment', 'query ($xml: String!) { compareBrokerXml(xml: $xml) ... { echo(text: $xml) } }'],
  ['in the document', `{ compareBrokerXml(xml: "${large.xml}") }`],
])('refuses one %s', async (_, query) => {
  expect(await post(query, large)).toMatchObject({ status: 413, errors: [{ extensions: { code: 'LIMIT_EXCEEDED' } }] });
});

it.each([
  [401, { authorization: 'Bearer stranger', 'content-length': 9e6 }],
  [413, { 'content-length': 31e6 }],
])('answers %i before any of the body has come', async (status, headers) => {
  const { outgoing, answer } = open(headers);
  outgoing.flushHeaders();
  expect(await answer).toMatchObject({ status });
  outgoing.destroy();
});

it('reads one large body at a time, and holds up no small one', async () => {
  const stalled = open({ 'content-length': 100_000, expect: '100-continue' });
  await once(stalled.outgoing, 'continue');
  await post('{ caller }');
  const order = [];
  const waiting = post(FILE, large).then(({ status }) => order.push(`large ${status}`));
  for (let count = 0; count < 5; count++) await post('{ caller }');
  order.push('given up');
  stalled.outgoing.destroy();
  await waiting;
  expect(order).toEqual(['given up', 'large 200']);
});
