import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { temporaryDirectory } from './directories.ts';

const NEW_KEY = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256'];

/** A private CA, with its files in a directory that lasts as long as the test file. */
export async function createAuthority(name: string) {
  const directory = await temporaryDirectory();
  async function create(commonName: string, ...args: string[]) {
    const [certFile, keyFile] = ['pem', 'key'].map((ending) => join(directory, `${commonName}.${ending}`));
    const files = ['-out', certFile, '-keyout', keyFile];
    await promisify(execFile)('openssl', ['req', '-x509', ...NEW_KEY, '-subj', `/CN=${commonName}`, ...files, ...args]);
    return { certFile, keyFile };
  }
  const ca = await create(name, '-nodes');
  return {
    caFile: ca.certFile,
    /** For a client, or a server on 127.0.0.1. */
    issue: (commonName: string, passphrase?: string) =>
      create(
        commonName,
        ...['-CA', ca.certFile, '-CAkey', ca.keyFile],
        ...['-addext', 'basicConstraints=CA:FALSE', '-addext', 'subjectAltName=IP:127.0.0.1'],
        ...(passphrase ? ['-passout', `pass:${passphrase}`] : ['-nodes']),
      ),
  };
}
