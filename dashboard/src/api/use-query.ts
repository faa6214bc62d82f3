import pLimit from 'p-limit';
import { useEffect, useState } from 'preact/hooks';
import type { TypedDocumentString } from '../generated/graphql.ts';
import { type Answer, NO_ANSWER, type Problem, request } from './client.ts';

const POLL_MS = 5000;
/** These may pass without anybody changing the question. A refused token is renewed, or the page closes. */
const OUTAGES: readonly Problem['code'][] = [
  'NO_ANSWER',
  'BROKER_UNREACHABLE',
  'ISSUER_UNREACHABLE',
  'INTERNAL',
  'UNAUTHENTICATED',
];
const changes = new EventTarget();
/** A browser has six connections. Reads that wait on a broker must leave some to the session's check and to changes. */
const inTurn = pLimit(4);

export interface QueryOptions {
  /** If false, it is read again only after an outage or a change. */
  polls?: boolean;
  /** Shows the last answer until the one for new variables has come. */
  keep?: boolean;
  /** For a query that costs a broker much. */
  everyMs?: number;
  timeoutMs?: number;
}

/** With neither data nor a problem, it is loading. */
export interface Reading<Data> extends Answer<Data> {
  /** Set when the last attempt failed: `data` is what was read at this time. */
  staleSince?: Date;
  /** Set while `data` is kept from other variables. */
  isOutdated?: boolean;
}

export function isOutage(problem: Problem | undefined): boolean {
  return problem !== undefined && OUTAGES.includes(problem.code);
}

/** Has every query on the page read again at once. */
export function refreshQueries(): void {
  changes.dispatchEvent(new Event('change'));
}

/** Has every query that waits for an answer say that the gateway gives none. They go on waiting. */
export function reportSilence(): void {
  changes.dispatchEvent(new Event('silence'));
}

/** Reads a query, and again every few seconds while the page is visible. */
export function useQuery<Data, Variables>(
  document: TypedDocumentString<Data, Variables>,
  variables: NoInfer<Variables>,
  { polls = true, keep = false, everyMs = POLL_MS, timeoutMs }: QueryOptions = {},
): Reading<Data> {
  const key = JSON.stringify(variables);
  const [state, setState] = useState<{ key: string; reading: Reading<Data> }>();

  useEffect(() => {
    let running: AbortController | undefined;
    let last: { data: Data; at: Date } | undefined;
    let isDue = true;

    function show({ data, problem }: Answer<Data>): void {
      if (data) last = { data, at: new Date() };
      setState({ key, reading: { data: last?.data, problem, staleSince: data ? undefined : last?.at } });
    }

    async function read(): Promise<void> {
      running?.abort();
      running = new AbortController();
      const { signal } = running;
      const answer = await inTurn(() => request(document, variables, signal, timeoutMs));
      if (signal.aborted) return;
      running = undefined;
      isDue = polls || isOutage(answer.problem);
      show(answer);
    }
    const doubt = (): void => running && show({ problem: NO_ANSWER });
    const readNow = (): void => void read();
    const poll = (): void => {
      if (isDue && !running && !window.document.hidden) readNow();
    };

    readNow();
    const timer = setInterval(poll, everyMs);
    changes.addEventListener('change', readNow);
    changes.addEventListener('silence', doubt);
    window.addEventListener('visibilitychange', poll);
    return () => {
      running?.abort();
      clearInterval(timer);
      changes.removeEventListener('change', readNow);
      changes.removeEventListener('silence', doubt);
      window.removeEventListener('visibilitychange', poll);
    };
  }, [document, key, polls]);

  if (state?.key === key) return state.reading;
  return keep && state?.reading.data ? { ...state.reading, isOutdated: true } : {};
}
