import { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { connect } from 'node:tls';
import { messageOf } from '../model/failure.ts';
import type { BrokerSettings } from '../model/settings.ts';
import { within } from '../model/waiting.ts';
import { addressOf, alertIn, explainConnectionError } from './connection.ts';

type TlsSettings = Pick<BrokerSettings, 'tls' | 'requestTimeoutMs'>;

/** In TLS 1.3 the server judges the client's certificate a round trip after the client is done. */
const VERDICT_MS = 2000;
const HUNG_UP = /SSL alert|closed|ECONNRESET|EPIPE|disconnected/;

export function tlsOptions(url: URL, tls: BrokerSettings['tls']): { host: string; port: number } {
  const { host, port } = addressOf(url);
  return { host, port, ...(isIP(host) ? {} : { servername: host }), ...tls };
}

/** How the server ended a handshake in which it asked for a certificate, or null. Nothing else is sent. */
async function rejectionBy(url: URL, { tls, requestTimeoutMs }: TlsSettings): Promise<string | null> {
  const socket = connect(tlsOptions(url, tls));
  let isAsked = false;
  const verdict = new Promise<string | null>((resolve) => {
    // A client shares signature algorithms only with a server that has asked for its certificate.
    const note = (): boolean => (isAsked ||= socket.getSharedSigalgs()?.length > 0);
    const end = (error?: unknown): void =>
      resolve(note() ? (alertIn(messageOf(error)) ?? 'it asked for one, and then closed the connection') : null);
    socket.on('secureConnect', () => note() || resolve(null));
    socket.on('error', end).on('end', end).resume();
  });
  return (await within(Math.min(VERDICT_MS, requestTimeoutMs), verdict).finally(() => socket.destroy())) ?? null;
}

/**
 * Why a connection could not be made. A client that writes at once often sees only a closed socket in place of the
 * server's refusal of its certificate, so the handshake is tried once more by itself.
 */
export async function explainFailedConnection(error: unknown, url: URL, settings: TlsSettings): Promise<string> {
  const isSuspect = url.protocol.endsWith('s:') && HUNG_UP.test(messageOf(error));
  const rejection = isSuspect ? await rejectionBy(url, settings) : null;
  if (rejection === null) return explainConnectionError(error);
  const { cert } = settings.tls;
  if (!cert) return "it demands a client certificate (set the broker's `tls.certFile` and `tls.keyFile`)";
  const expiry = new Date(new X509Certificate(cert).validTo);
  const why = expiry.getTime() < Date.now() ? `it expired at ${expiry.toISOString()}` : rejection;
  return `it refused the client certificate in \`tls.certFile\` (${why})`;
}
