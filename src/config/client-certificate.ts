import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import type { BrokerSettings, TextFile } from '../model/settings.ts';

interface Given {
  /** The certificates themselves, as PEM. */
  certFile?: string | undefined;
  keyFile?: TextFile | undefined;
  passphrase?: string | undefined;
}

type Refusal = { at: keyof Given; message: string };

function openKey({ path, text }: TextFile, passphrase: string | undefined): KeyObject | Refusal {
  const isEncrypted = /BEGIN ENCRYPTED|Proc-Type: 4,ENCRYPTED/.test(text);
  try {
    return createPrivateKey({ key: text, passphrase: passphrase ?? '' });
  } catch {
    if (!isEncrypted) return { at: 'keyFile', message: `${path} has no PEM private key, or a damaged one` };
    const message = passphrase ? `it does not open the key in ${path}` : `the key in ${path} is encrypted`;
    return { at: 'passphrase', message };
  }
}

/** The pair as a TLS connection takes it, or what is wrong with it. */
export function clientCertificate({ certFile: cert, keyFile, passphrase }: Given): BrokerSettings['tls'] | Refusal {
  if (!keyFile) return cert || passphrase ? { at: 'keyFile', message: "expected the client certificate's key" } : {};
  if (!cert) return { at: 'certFile', message: 'expected the certificate that belongs to keyFile' };
  const opened = openKey(keyFile, passphrase);
  if ('at' in opened) return opened;
  if (!new X509Certificate(cert).checkPrivateKey(opened)) {
    return { at: 'keyFile', message: `the key in ${keyFile.path} is not that of the first certificate in certFile` };
  }
  const pair = { cert, key: opened.export({ type: 'pkcs8', format: 'pem' }).toString() };
  try {
    createSecureContext(pair);
    return pair;
  } catch (error) {
    return { at: 'certFile', message: `TLS cannot use this certificate: ${(error as { reason?: string }).reason}` };
  }
}
