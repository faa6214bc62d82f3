import { useEffect, useState } from 'preact/hooks';
import { request } from '../api/client.ts';
import { type Reading, useQuery } from '../api/use-query.ts';
import type { TypedDocumentString } from '../generated/graphql.ts';

const PAUSE_MS = 500;

/** As `useQuery`, but reads more often while the answer shows work under way. */
export function useProgress<Data, Variables>(
  document: TypedDocumentString<Data, Variables>,
  variables: NoInfer<Variables>,
  isUnderWay: (data: Data) => boolean,
): Reading<Data> {
  const polled = useQuery(document, variables);
  const [later, setLater] = useState<{ since: Reading<Data>; data: Data }>();
  const reading = later?.since === polled ? { data: later.data } : polled;
  useEffect(() => {
    if (!reading.data || polled.problem || !isUnderWay(reading.data) || window.document.hidden) return;
    const stop = new AbortController();
    const timer = setTimeout(async () => {
      // A failure is left for the next poll to report.
      const { data, problem } = await request(document, variables, stop.signal);
      if (data && !problem) setLater({ since: polled, data });
    }, PAUSE_MS);
    return () => {
      clearTimeout(timer);
      stop.abort();
    };
  }, [polled, later]);
  return reading;
}
