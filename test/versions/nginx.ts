import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fromCondaForge } from '../../src/sandbox/conda.ts';
import { nativeInstance } from '../../src/sandbox/native.ts';
import { freePort, launch } from '../../src/sandbox/server.ts';
import { createWorkspace } from '../../src/sandbox/workspace.ts';
import { blocksOf } from '../docs/blocks.ts';
import { requireListening } from '../support/pgbouncer.ts';

const NGINX = { name: 'nginx', version: '1.30.0', label: 'nginx', remedy: 'install nginx from conda-forge' };
const SELF_SIGNED = `req -x509 -newkey rsa:2048 -nodes -days 2 -keyout tapline.key -out tapline.pem
  -subj /CN=tapline -addext subjectAltName=IP:127.0.0.1`;

/** With the guide's configuration, in which only the ports and the certificate's folder are replaced. */
export async function startNginx(gatewayUrl: string) {
  const installed = await fromCondaForge(NGINX, {});
  const [workspace, port] = [await createWorkspace('tapline-nginx'), await freePort()];
  const { directory } = workspace;
  await workspace.run({ program: join(installed, 'bin/openssl'), args: SELF_SIGNED.split(/\s+/) });
  const guide = blocksOf('docs/guides/deploy.md')
    .find(({ kind }) => kind === 'nginx')
    .code.replace('listen 443', `listen 127.0.0.1:${port}`)
    .replace('127.0.0.1:4000', new URL(gatewayUrl).host)
    .replaceAll('/etc/ssl', directory);
  const folders = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`);
  // Root must name a user, since Debian lacks the default one's group. Without workers, it has no effect.
  const user = process.getuid?.() === 0 ? 'user root;' : '';
  const main = `${user} daemon off; master_process off; pid nginx.pid; events {}`;
  await writeFile(join(directory, 'nginx.conf'), `${main} http { access_log off; ${folders.join(' ')}\n${guide} }`);
  const command = {
    program: join(installed, 'sbin/nginx'),
    args: ['-p', directory, '-c', 'nginx.conf', '-e', 'stderr'],
  };
  const probe = () => requireListening(port);
  return {
    ...(await launch(nativeInstance(workspace, { label: 'nginx', command, stopSignal: 'SIGTERM', probe }))),
    base: `https://127.0.0.1:${port}/tapline/`,
    certificate: join(directory, 'tapline.pem'),
  };
}
