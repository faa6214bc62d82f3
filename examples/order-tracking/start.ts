// Runs the demo with this folder's views, an OIDC provider, and the application. Ctrl-C stops all three.
import { execSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import sirv from 'sirv';
import { build } from 'vite';
import { identityProvider } from './provider.ts';

const HERE = import.meta.dirname;

async function listening(): Promise<[Server, string]> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return [server, `http://127.0.0.1:${(server.address() as AddressInfo).port}`];
}

const [[login, issuer], [app, appOrigin]] = await Promise.all([listening(), listening()]);
login.on('request', identityProvider(issuer, appOrigin));

const command = [
  join(HERE, '../../dist/cli/main.js'),
  'demo',
  '--no-rabbitmq',
  '--port',
  '0',
  '--config',
  join(HERE, 'tapline.yaml'),
];
const demo = spawn(process.execPath, command, {
  env: { ...process.env, ISSUER: issuer, APP_ORIGIN: appOrigin },
  stdio: ['ignore', 'pipe', 'inherit'],
});
demo.once('close', (status) => process.exit(status ?? 1));
process.once('exit', () => demo.kill());
for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => demo.kill(signal));
const gateway = new Promise<string>((resolve) => {
  createInterface({ input: demo.stdout }).on('line', (line) => {
    console.log(line);
    const url = /^ {2}(http:\S+)\/graphql$/.exec(line)?.[1];
    if (url) resolve(url);
  });
});

execSync('npm run --silent example:types', { stdio: 'inherit' });
Object.assign(process.env, { VITE_ISSUER: issuer, VITE_VIEWS: `${await gateway}/views/graphql` });
await build({ root: HERE, logLevel: 'error' });
app.on('request', sirv(join(HERE, 'dist')));
console.log(`\nOpen the application, and sign in as CUS-1001 to CUS-1005 with any password:\n\n  ${appOrigin}/\n`);
