import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { startToy, type Toy } from './toy.ts';

const FILE = 'query ($xml: String!) { compareBrokerXml(xml: $xml) }';
const large = { xml: 'x'.repeat(100_000) };

let toy: Toy;
beforeAll(async () => {
  toy = await startToy({
    limits: { maxRequestBytes: '1KiB' },
    auth: { tokens: ['a', 'b'].map((name) => ({ name, token: name, role: 'admin' })) },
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
function post(query, variables = {}, headers = {}) {
  const { outgoing, answer } = open(headers);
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

/** Sends this much of a body, and no more. */
async function stall(bytes) {
  const stalled = open({ 'content-length': 30_000_000 });
  onTestFinished(() => stalled.outgoing.destroy());
  const state = { isCut: false };
  stalled.outgoing.once('close', () => Object.assign(state, { isCut: true }));
  await new Promise((resolve) => stalled.outgoing.write(Buffer.alloc(bytes, ' '), resolve));
  return state;
}

it('a stalled body holds up no other, even of its own caller', async () => {
  const stalled = await stall(2_000_000);
  expect(await post(FILE, large)).toEqual({ status: 200, data: { compareBrokerXml: 100_000 } });
  expect(stalled.isCut).toBe(false);
});

it("a caller's bodies are bounded together: the excess is refused, or a stalled one makes room", async () => {
  const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now());
  onTestFinished(() => clock.mockRestore());
  const stalled = [];
  for (let count = 0; count < 4; count++) stalled.push(await stall(29_000_000));
  const huge = { xml: 'x'.repeat(25_000_000) };
  expect(await post(FILE, huge)).toMatchObject({ status: 429, errors: [{ extensions: { retryAfter: 2 } }] });
  expect(await post(FILE, huge, { authorization: 'Bearer b' })).toMatchObject({ status: 200 });

  clock.mockReturnValue(performance.now() + 2001);
  expect(await post(FILE, huge)).toMatchObject({ status: 200 });
  await expect.poll(() => stalled.map(({ isCut }) => isCut)).toEqual([true, false, false, false]);
});
