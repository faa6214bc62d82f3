import { useEffect, useState } from 'preact/hooks';
import type { TypedDocumentString } from '../generated/graphql.ts';
import { type Answer, request } from './client.ts';

const POLL_MS = 5000;
const changes = new EventTarget();

/** With neither data nor a problem, it is loading. */
export interface Reading<Data> extends Answer<Data> {
  /** Set when the last attempt failed: `data` is what was read at this time. */
  staleSince?: Date;
}

/** Has every query on the page read again at once. */
export function refreshQueries(): void {
  changes.dispatchEvent(new Event('change'));
}

/** Reads a query, and again every few seconds while the page is visible, unless `polls` is false. */
export function useQuery<Data, Variables>(
  document: TypedDocumentString<Data, Variables>,
  variables: NoInfer<Variables>,
  { polls = true }: { polls?: boolean } = {},
): Reading<Data> {
  const key = JSON.stringify(variables);
  const [state, setState] = useState<{ key: string; reading: Reading<Data> }>();

  useEffect(() => {
    let running: AbortController | undefined;
    let last: { data: Data; at: Date } | undefined;

    async function read(): Promise<void> {
      running?.abort();
      running = new AbortController();
      const { signal } = running;
      const { data, problem } = await request(document, variables, signal);
      if (signal.aborted) return;
      running = undefined;
      if (data) last = { data, at: new Date() };
      setState({ key, reading: { data: last?.data, problem, staleSince: data ? undefined : last?.at } });
    }
    const readNow = (): void => void read();
    const poll = (): void => {
      if (polls && !running && !window.document.hidden) readNow();
    };

    readNow();
    const timer = setInterval(poll, POLL_MS);
    changes.addEventListener('change', readNow);
    window.addEventListener('visibilitychange', poll);
    return () => {
      running?.abort();
      clearInterval(timer);
      changes.removeEventListener('change', readNow);
      window.removeEventListener('visibilitychange', poll);
    };
  }, [document, key, polls]);

  return state?.key === key ? state.reading : {};
}
