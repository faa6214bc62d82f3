import type { ErrorCode, TypedDocumentString } from '../generated/graphql.ts';
import { credentials, sessionEvents } from './session.ts';

/** Beside the page, so that it is found behind a path prefix too. */
export const ENDPOINT: URL = new URL('graphql', location.href);
const TIMEOUT_MS = 60_000;

export interface Problem {
  /** `NO_ANSWER` is the page's own: the gateway was not heard from. */
  code: ErrorCode | 'NO_ANSWER';
  message: string;
  /** The input at fault. */
  field?: string | null;
}

export interface RequestOptions {
  signal?: AbortSignal;
  timeoutMs?: number;
}

/** Both may be there: a broker that cannot be read makes its fields null, and leaves the rest. */
export interface Answer<Data> {
  data?: Data;
  problem?: Problem;
}

export interface WireError {
  message: string;
  extensions?: { code?: unknown; field?: unknown };
}

export const NO_ANSWER: Problem = { code: 'NO_ANSWER', message: 'The gateway does not answer.' };

/** Sums a result's errors up, and tells the session if its token was refused. */
export function reportErrors(errors: readonly WireError[]): Problem {
  const code = (errors[0]?.extensions?.code ?? 'INTERNAL') as ErrorCode;
  if (code === 'UNAUTHENTICATED') sessionEvents.dispatchEvent(new Event('refused'));
  const field = errors[0]?.extensions?.field as string | undefined;
  return { code, field, message: [...new Set(errors.map(({ message }) => message))].join(' ') };
}

/** Runs a query or a mutation. It never rejects. */
export async function request<Data, Variables>(
  document: TypedDocumentString<Data, Variables>,
  variables: NoInfer<Variables>,
  signal?: AbortSignal,
  timeoutMs: number = TIMEOUT_MS,
): Promise<Answer<Data>> {
  try {
    const response = await fetch(ENDPOINT, {
      method: 'POST',
      headers: { 'content-type': 'application/json', accept: 'application/json', ...credentials() },
      body: JSON.stringify({ query: document.toString(), variables }),
      signal: AbortSignal.any([AbortSignal.timeout(timeoutMs), ...(signal ? [signal] : [])]),
    });
    const { data, errors }: { data?: Data | null; errors?: WireError[] } = await response.json();
    if (errors) return { data: data ?? undefined, problem: reportErrors(errors) };
    return data ? { data } : { problem: NO_ANSWER };
  } catch {
    return { problem: NO_ANSWER };
  }
}
