import { whyPortIsClosed } from './connection.ts';
import { type Finding, failed, notChecked } from './diagnosis.ts';

/** The remedy for a connection error in Node's words. `listener` says what should be at the address. */
export function connectionFix(error: string, key: 'management' | 'amqp', listener: string): string {
  if (/ENOTFOUND|EAI_AGAIN/.test(error)) return `Correct the host name in \`${key}\`: it does not resolve from here.`;
  if (/altnames/.test(error)) return `Use a host name in \`${key}\` that the certificate lists.`;
  if (/certificate has expired/.test(error)) return "Renew the broker's certificate.";
  if (/certificate/i.test(error))
    return "Set `tls.caFile` to the PEM file of the CA that signed the broker's certificate.";
  if (/ECONNREFUSED/.test(error)) return `Start the broker, or set \`${key}\` to ${listener}.`;
  const firewall = /no answer|TIMEDOUT|timeout|UNREACH/i.test(error) ? ', and that no firewall is in the way' : '';
  return `Set \`${key}\` to ${listener}. Check that its scheme says whether the port uses TLS${firewall}.`;
}

/** As far as an address can be checked without a login: a closed port fails, and an open one proves nothing. */
export async function knock(
  url: string,
  timeoutMs: number,
  fixFor: (error: string) => string,
  whyNoLogin: string,
): Promise<Finding> {
  const why = await whyPortIsClosed(url, timeoutMs);
  if (why === null) return notChecked(`The port of ${url} is open. ${whyNoLogin}`);
  return failed(`Cannot reach ${url}: ${why}.`, fixFor(why));
}
