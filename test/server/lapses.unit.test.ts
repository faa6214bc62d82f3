import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { inSeconds, startIdentityProvider } from '../access/identity-provider.ts';
import { request, subscribeSse, subscribeWs } from '../support/graphql.ts';
import { startToy } from './toy.ts';

const QUIET = 'subscription { quiet { number } }';
const kept = { name: 'kept', token: 'kept-token', role: 'reader', addresses: ['a', 'b'] };
const other = { name: 'other', token: 'other-token', role: 'operator' };
const staff = { value: 'staff', role: 'reader' };

let provider: Awaited<ReturnType<typeof startIdentityProvider>>;
beforeAll(async () => {
  provider = await startIdentityProvider();
});
afterAll(() => provider.close());

describe.each([
  ['SSE', subscribeSse],
  ['WebSocket', subscribeWs],
])('a stream over %s', (_, subscribe) => {
  async function start() {
    const auth = { tokens: [kept, other], oidc: [provider.entry([staff])] };
    const toy = await startToy({ auth });
    onTestFinished(toy.close);
    async function open(token) {
      const stream = subscribe(toy.url, QUIET, {}, token);
      onTestFinished(stream.close);
      await expect.poll(() => stream.results, { interval: 5 }).toHaveLength(1);
      return stream;
    }
    return { ...toy, auth, open };
  }

  async function expectEnd(stream, code, words) {
    await expect.poll(() => stream.isDone, { interval: 5 }).toBe(true);
    expect(stream).toMatchObject({
      errors: [{ message: expect.stringContaining(words), extensions: { code } }],
      cutWith: undefined,
    });
  }

  it.each([
    ['is withdrawn', [], 'UNAUTHENTICATED', 'withdrawn'],
    ['gets another secret', [{ ...other, token: 'new-token' }], 'UNAUTHENTICATED', 'withdrawn'],
    ['gets a lower role', [{ ...other, role: 'viewer' }], 'FORBIDDEN', 'has changed'],
    ['is narrowed', [{ ...other, addresses: ['a'] }], 'FORBIDDEN', 'has changed'],
  ])('ends when its token %s, and no other does', async (_, changed, code, words) => {
    const { open, reload, auth, state } = await start();
    const jwt = await provider.sign({ groups: ['staff'] });
    const [ending, ...others] = await Promise.all([other.token, kept.token, jwt].map(open));
    reload({ ...auth, tokens: [{ ...kept, addresses: ['b', 'a'] }, ...changed] });
    await expectEnd(ending, code, words);
    expect([state.returned, others.map(({ isDone }) => isDone)]).toEqual([1, [false, false]]);
  });

  it.each([
    ['its issuer is removed', () => [], 'UNAUTHENTICATED', 'withdrawn'],
    ['the audience changes', () => [provider.entry([staff], { audience: 'new' })], 'UNAUTHENTICATED', 'withdrawn'],
    ['its grant is removed', () => [provider.entry([{ ...staff, value: 'new' }])], 'FORBIDDEN', 'has no role'],
  ])('with a JWT ends when %s', async (_, oidc, code, words) => {
    const { open, reload } = await start();
    const stream = await open(await provider.sign({ groups: ['staff'] }));
    reload({ tokens: [kept], oidc: oidc() });
    await expectEnd(stream, code, words);
  });

  it('ends when its JWT expires, however quiet it is', async () => {
    const { open, state } = await start();
    const exp = inSeconds(60);
    // The clock stands just short of the expiry until the stream is open.
    vi.setSystemTime(exp * 1000 - 20);
    onTestFinished(() => void vi.useRealTimers());
    const stream = await open(await provider.sign({ groups: ['staff'], exp }));
    vi.setSystemTime(exp * 1000);
    await expectEnd(stream, 'UNAUTHENTICATED', 'expired');
    expect(state.returned).toBe(1);
  });

  it('delivers nothing if its token is withdrawn while it opens', async () => {
    const { url, reload, state } = await start();
    const stream = subscribe(url, 'subscription { quiet(isHeld: true) { number } }', {}, other.token);
    await expect.poll(() => state.held, { interval: 5 }).toBe(1);
    reload({ tokens: [kept] });
    state.letGo();
    await expectEnd(stream, 'UNAUTHENTICATED', 'withdrawn');
    expect([stream.results, state.returned]).toEqual([[], 1]);
  });
});

it('a reload lets a new token in, and the old one no longer', async () => {
  const { url, reload, close } = await startToy({ auth: { tokens: [other] } });
  onTestFinished(close);
  reload({ tokens: [{ ...other, token: 'new-token' }] });
  expect((await request(url, '{ caller }', {}, 'new-token')).data).toEqual({ caller: 'token:other as operator' });
  expect((await request(url, '{ caller }', {}, other.token)).errors[0].extensions.code).toBe('UNAUTHENTICATED');
});

it('an expired JWT is no failed login, unless it is forged', async () => {
  const auth = { tokens: [other], oidc: [provider.entry([staff])] };
  const { url, close } = await startToy({ auth, limits: { maxFailedLoginsPerMinute: 1 } });
  onTestFinished(close);
  const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now());
  onTestFinished(() => clock.mockRestore());
  const [lately, long] = await Promise.all([-1, -3600].map((seconds) => provider.sign({ exp: inSeconds(seconds) })));
  const forged = long.replace(/[^.]+$/, lately.split('.')[2]);
  const statuses = [];
  for (const token of [lately, long, lately, long, other.token, forged, forged, long]) {
    statuses.push((await fetch(`${url}?query={caller}`, { headers: { authorization: `Bearer ${token}` } })).status);
  }
  expect(statuses).toEqual([401, 401, 401, 401, 200, 401, 429, 401]);
});

it('an issuer that is down is a 503, and static tokens go on working', async () => {
  const down = await startIdentityProvider();
  onTestFinished(down.close);
  down.state.isDown = true;
  const { url, close } = await startToy({ auth: { tokens: [other], oidc: [down.entry([staff])] } });
  onTestFinished(close);
  const ask = (token) => fetch(`${url}?query={caller}`, { headers: { authorization: `Bearer ${token}` } });
  const answer = await ask(await down.sign());
  expect([answer.status, (await answer.json()).errors[0].extensions.code]).toEqual([503, 'ISSUER_UNREACHABLE']);
  expect((await ask(other.token)).status).toBe(200);
});
