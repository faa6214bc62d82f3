import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { describeError } from '../../src/cli/logging.ts';
import { Provider } from '../../src/vendors/rabbitmq/oauth/provider.ts';
import { AccessTokens } from '../../src/vendors/rabbitmq/oauth/tokens.ts';

describe('access tokens', () => {
  function tokensOfAnHour() {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const state = { asked: 0, given: 0, isDown: false };
    const tokens = new AccessTokens({
      async grant() {
        state.asked++;
        if (state.isDown) throw new Error('It is away.');
        return { token: `t${++state.given}`, lifetimeMs: 3_600_000 };
      },
    });
    return { tokens, state };
  }
  const minutes = (count: number) => vi.advanceTimersByTimeAsync(count * 60_000);

  it('are fetched once for all who ask, and not at all while nobody does', async () => {
    const { tokens, state } = tokensOfAnHour();
    expect(await Promise.all([tokens.current(), tokens.current()])).toEqual(['t1', 't1']);
    await minutes(300);
    expect(state.asked).toBe(1);
    expect(await tokens.current()).toBe('t2');
  });

  it('reach a connection in time, though the provider is back only seconds before the end', async () => {
    const { tokens, state } = tokensOfAnHour();
    const stop = new AbortController();
    const following = tokens.after(await tokens.current(), stop.signal);
    const next = following.next();
    state.isDown = true;
    await minutes(59.9);
    expect([await tokens.current(), tokens.trouble()]).toEqual(['t1', expect.stringContaining('It is away.')]);
    expect(state.asked).toBeLessThan(140);
    state.isDown = false;
    await minutes(0.07);
    expect([state.given, (await next).value, tokens.trouble()]).toEqual([2, 't2', null]);

    const last = following.next();
    stop.abort();
    expect([(await last).done, vi.getTimerCount()]).toEqual([true, 0]);
  });

  it('are replaced once a minute while the broker refuses them', async () => {
    const { tokens, state } = tokensOfAnHour();
    for (let tries = 0; tries < 18; tries++) {
      tokens.refused(await tokens.current());
      await minutes(1 / 6);
    }
    expect(state.given).toBe(3);
  });
});

describe('a provider', () => {
  /** `answer` gets the form, with the header's credentials as `basic`. */
  async function providerThat(answer) {
    const requests = [];
    const server = createServer(async (request, response) => {
      const form = Object.fromEntries(new URLSearchParams(await text(request)));
      requests.push({ ...form, basic: request.headers.authorization });
      const [status, body] = answer(requests.at(-1));
      response.writeHead(status).end(JSON.stringify(body));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const tokenUrl = `http://127.0.0.1:${server.address().port}/token`;
    function clientWith(clientSecret: string) {
      const provider = new Provider({ tokenUrl, clientId: 'c', clientSecret }, { tls: {}, requestTimeoutMs: 30_000 });
      return () => provider.grant(new AbortController().signal);
    }
    return { requests, clientWith };
  }

  it('that takes the secret only in the form gets it there from then on', async () => {
    const { requests, clientWith } = await providerThat(({ client_secret }) =>
      client_secret === 's' ? [200, { access_token: 't', expires_in: '60' }] : [401, { error: 'invalid_client' }],
    );
    const grant = clientWith('s');
    expect([await grant(), await grant()]).toEqual(Array(2).fill({ token: 't', lifetimeMs: 60_000 }));
    expect(requests.map(({ basic }) => basic !== undefined)).toEqual([true, false, false]);
  });

  it('that refuses is not asked again at once, and cannot put the secret in an error by quoting it', async () => {
    const { requests, clientWith } = await providerThat(({ basic }) => {
      const sent = basic ? atob(basic.slice(6)) : '';
      return [
        401,
        { error: 'invalid_client', error_description: `${basic} ${sent} ${new URLSearchParams(`a=${sent}`).get('a')}` },
      ];
    });
    const property = fc.asyncProperty(fc.string({ unit: 'grapheme' }), async (rest) => {
      const [grant, before] = [clientWith(`hunter2${rest}`), requests.length];
      for (const error of [await grant().catch((thrown) => thrown), await grant().catch((thrown) => thrown)]) {
        expect(error.message).toContain('(invalid_client: Basic [hidden] c:[hidden] c:[hidden])');
        expect(JSON.stringify(describeError(error))).not.toContain('hunter2');
      }
      expect(requests).toHaveLength(before + 2);
    });
    await fc.assert(property, { seed: 8, numRuns: 25 });
  });

  it.each([[null], [{}], [{ access_token: 7 }], [{ access_token: 'a\nb' }]])(
    'that answers %j gave no token',
    async (body) => {
      const { clientWith } = await providerThat(() => [200, body]);
      await expect(clientWith('s')()).rejects.toThrow('answered without a token (HTTP 200)');
    },
  );
});
