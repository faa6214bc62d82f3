import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:tls';
import { expect, onTestFinished, test, vi } from 'vitest';
import { HttpClient } from '../../src/port/http.ts';
import { createAuthority } from '../support/certificates.ts';

async function pairFrom(authority, name: string) {
  const { certFile, keyFile } = await authority.issue(name);
  return { cert: await readFile(certFile, 'utf8'), key: await readFile(keyFile, 'utf8') };
}

/** Node's own server, which refuses a foreign certificate without an alert. It hangs up on every request. */
async function failureAt(serverOptions: object): Promise<string> {
  const authority = await createAuthority('ca');
  const ca = await readFile(authority.caFile, 'utf8');
  const server = createServer({ ca, ...(await pairFrom(authority, 'server')), ...serverOptions }, (socket) =>
    socket.on('error', () => {}).on('data', () => socket.destroy()),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const tls = { ca, ...(await pairFrom(await createAuthority('another'), 'client')) };
  const client = new HttpClient(`https://127.0.0.1:${server.address().port}`, { tls, requestTimeoutMs: 30_000 });
  onTestFinished(() => client.close().then(() => void server.close()));
  return client.request('/', {}, { method: 'GET' }).catch(({ message }) => message);
}

test('a server that refuses the client certificate without an alert is understood', async () => {
  expect(await failureAt({ requestCert: true })).toMatch(/refused the client certificate .*it asked for one/);
});

test('a refused certificate that has expired is said to have', async () => {
  const now = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 365 * 86_400_000);
  onTestFinished(() => now.mockRestore());
  expect(await failureAt({ requestCert: true })).toMatch(/refused the client certificate .*it expired at/);
});

test.each([{}, { requestCert: true, rejectUnauthorized: false }])(
  'the certificate is not blamed when a server with %j hangs up later',
  async (options) => {
    expect(await failureAt(options)).toMatch(/: (other side closed|read ECONNRESET)\.$/);
  },
);
