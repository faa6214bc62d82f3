import { messageOf } from '../model/failure.ts';
import { whyPortIsClosed } from './connection.ts';
import { isUnauthorized, type NodeView } from './health.ts';
import { LoginRefusal } from './login-gate.ts';

export interface Finding {
  /** A warning leaves Tapline working, with less. What could not be asked is `NOT_CHECKED`, never `PASSED`. */
  state: 'PASSED' | 'WARNING' | 'FAILED' | 'NOT_CHECKED';
  detail: string;
  fix: string | null;
}

export interface Check extends Finding {
  name: string;
}

export interface NodeDiagnosis {
  checks: Check[];
  /** Null unless the node said what it is. */
  view: NodeView | null;
  /** It turned the password down, and a repeat could lock the account. */
  isLoginRefused: boolean;
}

export function passed(detail: string): Finding {
  return { state: 'PASSED', detail, fix: null };
}

export function warning(detail: string, fix: string): Finding {
  return { state: 'WARNING', detail, fix };
}

export function failed(detail: string, fix: string): Finding {
  return { state: 'FAILED', detail, fix };
}

export function notChecked(detail: string, fix: string | null = null): Finding {
  return { state: 'NOT_CHECKED', detail, fix };
}

export type Findings<Name extends string> = Partial<Record<Name, Finding>>;

/** Every one of `names`. Those without a finding were kept from running, as a rule by the first failure. */
export function checklist<Name extends string>(
  names: readonly Name[],
  findings: Findings<Name>,
  why?: string,
): Check[] {
  const obstacle = names.find((name) => findings[name]?.state === 'FAILED');
  const skipped = notChecked(why ?? `The ${obstacle} check has to pass first.`);
  return names.map((name) => ({ name, ...(findings[name] ?? skipped) }));
}

/** `tested` runs from the oldest to the newest. */
export function versionFinding(product: string, version: string, tested: readonly [string, string]): Finding {
  const detail = `${product} ${version}. Tapline is tested on ${tested.join(' to ')}.`;
  const isOlder = version.localeCompare(tested[0], 'en', { numeric: true }) < 0;
  return isOlder ? warning(detail, `Upgrade to ${tested[0]} or later.`) : passed(detail);
}

/** The remedy for a connection error in Node's words. `listener` says what should be at the address. */
export function connectionFix(error: string, key: 'management' | 'amqp', listener: string): string {
  if (/ENOTFOUND|EAI_AGAIN/.test(error)) return `Correct the host name in \`${key}\`: it does not resolve from here.`;
  if (/demands a client certificate/.test(error))
    return 'Set `tls.certFile` and `tls.keyFile` to a certificate from a CA that the broker trusts, and its key.';
  if (/refused the client certificate|TLS alert ".*(certificate|unknown ca)/.test(error))
    return 'Set `tls.certFile` to a valid client certificate from a CA that the broker trusts, followed by any intermediate ones.';
  if (/ SASL /.test(error))
    return 'Have the broker offer SASL PLAIN, which takes `password`, or EXTERNAL, which takes amqps:// and `tls.certFile`.';
  if (/altnames/.test(error)) return `Use a host name in \`${key}\` that the certificate lists.`;
  if (/certificate has expired/.test(error)) return "Renew the broker's certificate.";
  if (/certificate/i.test(error))
    return "Set `tls.caFile` to the PEM file of the CA that signed the broker's certificate.";
  if (/ECONNREFUSED/.test(error)) return `Start the broker, or set \`${key}\` to ${listener}.`;
  const firewall = /no answer|TIMEDOUT|timeout|UNREACH/i.test(error) ? ', and that no firewall is in the way' : '';
  return `Set \`${key}\` to ${listener}. Check that its scheme says whether the port uses TLS${firewall}.`;
}

/** As far as an address can be checked without a login: a closed port fails, and an open one proves nothing. */
export async function portFinding(
  url: string,
  timeoutMs: number,
  fixFor: (error: string) => string,
  whyNoLogin: string,
): Promise<Finding> {
  const why = await whyPortIsClosed(url, timeoutMs);
  if (why === null) return notChecked(`The port of ${url} is open. ${whyNoLogin}`);
  return failed(`Cannot reach ${url}: ${why}.`, fixFor(why));
}

/** For a refused login that knows its own remedy. */
export function refusalFinding(error: unknown): Finding | null {
  return error instanceof LoginRefusal && error.remedy ? failed(error.problem, error.remedy) : null;
}

/** `login` rejects as a broker's methods do. `success` follows the URL. */
export async function amqpFinding(
  url: string,
  login: Promise<unknown>,
  fixFor: (error: string) => string,
  success: string,
): Promise<{ amqp: Finding; isRefused: boolean }> {
  try {
    await login;
    return { amqp: passed(`${url} ${success}`), isRefused: false };
  } catch (error) {
    if (!isUnauthorized(error)) return { amqp: failed(messageOf(error), fixFor(messageOf(error))), isRefused: false };
    const fix = "Check `username` and `password`, and that `amqp` is this broker's address.";
    return { amqp: refusalFinding(error) ?? failed(`${url} refused the credentials.`, fix), isRefused: true };
  }
}

/** One word of a command that the operator will paste. */
export function shellWord(text: string): string {
  return /^[\w./@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
