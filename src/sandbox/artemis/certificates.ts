import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { jdkTool, SHORT_RUN_FLAGS } from '../java.ts';
import { newPassword } from '../server.ts';
import type { Workspace } from '../workspace.ts';

export interface Certificates {
  caFile: string;
  caPem: string;
  /** PKCS #12, with the server's key and chain. */
  keyStore: Buffer;
  password: string;
}

/** A new private CA, and a certificate from it for 127.0.0.1 and localhost. The CA's key is thrown away. */
export async function createCertificates(workspace: Workspace, signal?: AbortSignal): Promise<Certificates> {
  const password = newPassword();
  const keytool = (...args: string[]): Promise<string> => {
    const store = ['-keystore', 'keys.p12', '-storetype', 'PKCS12', '-storepass:env', 'STORE_PASSWORD'];
    const all = [...SHORT_RUN_FLAGS.map((flag) => `-J${flag}`), ...args, ...store];
    return workspace.run({ program: jdkTool('keytool'), args: all, env: { STORE_PASSWORD: password } }, signal);
  };
  const newKey = ['-genkeypair', '-keyalg', 'EC', '-startdate', '-1d', '-validity', '365'];
  const names = 'san=dns:localhost,ip:127.0.0.1';
  await keytool(
    ...newKey,
    '-alias',
    'ca',
    '-dname',
    'CN=Tapline sandbox CA',
    '-ext',
    'bc:c',
    '-ext',
    'ku:c=keyCertSign',
  );
  await keytool(...newKey, '-alias', 'server', '-dname', 'CN=localhost', '-signer', 'ca', '-ext', names);
  await keytool('-exportcert', '-alias', 'ca', '-rfc', '-file', 'ca.pem');
  await keytool('-delete', '-alias', 'ca');
  const caFile = join(workspace.directory, 'ca.pem');
  const keyStore = await readFile(join(workspace.directory, 'keys.p12'));
  return { caFile, caPem: await readFile(caFile, 'utf8'), keyStore, password };
}
